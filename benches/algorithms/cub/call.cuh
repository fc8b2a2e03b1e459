// CUB's side of the benchmark. Each file beside this one becomes a shared library.

#include <cstdint>
#include <cuda_runtime.h>

// As `Call` in cub.rs. With no scratch memory, a function only sets `scratch_bytes`.
struct Call {
    void *scratch;
    size_t scratch_bytes;
    void *arrays[4];
    // 32-bit offsets are the ones that CUB is fastest with.
    int len;
    cudaStream_t stream;

    template <class T> T *at(int i) const { return static_cast<T *>(arrays[i]); }
};

#define EXPORT(name, function, ...)                                                   \
    extern "C" int name(Call *call) {                                                 \
        Call &c = *call;                                                              \
        return function(c.scratch, c.scratch_bytes, __VA_ARGS__, c.len, c.stream);    \
    }
