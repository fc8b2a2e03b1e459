#include <cub/device/device_radix_sort.cuh>

#include "call.cuh"

// With two buffers that it may overwrite, CUB makes no extra copy.
template <class K> int sort(Call *c) {
    cub::DoubleBuffer<K> keys(c->at<K>(0), c->at<K>(1));
    int error = cub::DeviceRadixSort::SortKeys(c->scratch, c->scratch_bytes, keys, c->len, 0, 8 * sizeof(K), c->stream);
    c->arrays[0] = keys.Current();
    return error;
}

extern "C" int sort_u32(Call *c) { return sort<uint32_t>(c); }
extern "C" int sort_f32(Call *c) { return sort<float>(c); }
extern "C" int sort_u64(Call *c) { return sort<uint64_t>(c); }
