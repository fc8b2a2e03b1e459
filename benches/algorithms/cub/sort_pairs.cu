#include <cub/device/device_radix_sort.cuh>

#include "call.cuh"

template <class K, class V> int sort(Call *c) {
    cub::DoubleBuffer<K> keys(c->at<K>(0), c->at<K>(1));
    cub::DoubleBuffer<V> values(c->at<V>(2), c->at<V>(3));
    int error = cub::DeviceRadixSort::SortPairs(c->scratch, c->scratch_bytes, keys, values, c->len, 0, 8 * sizeof(K), c->stream);
    c->arrays[0] = keys.Current();
    c->arrays[2] = values.Current();
    return error;
}

extern "C" int sort_u32_u32(Call *c) { return sort<uint32_t, uint32_t>(c); }
extern "C" int sort_u32_u64(Call *c) { return sort<uint32_t, uint64_t>(c); }
extern "C" int sort_u64_u32(Call *c) { return sort<uint64_t, uint32_t>(c); }
extern "C" int sort_u64_u64(Call *c) { return sort<uint64_t, uint64_t>(c); }
