// The CUDA C++ side. `cuda.rs` appends a use of these macros for each function.

typedef unsigned long long word;

#define PLACE(type, position) (type*)(words + position * cases + i)

#define APPLY(name, statement)                                             \
    extern "C" __global__ void apply_##name(word* words, word cases) {     \
        word i = blockIdx.x * blockDim.x + threadIdx.x;                    \
        if (i < cases) statement;                                          \
    }

extern "C" __global__ void count_from(word* words, word first) {
    word i = blockIdx.x * blockDim.x + threadIdx.x;
    words[i] = first + i;
}

// Each block takes 2^16 results, and finds the arguments of the worst error in ulps and of the worst
// absolute error. The error goes above the argument in a word, so the greatest word is the worst.
template <class Wider> __device__ void find_worst(const word* results, word first, word* worst, Wider wider) {
    word ulps = 0, absolute = 0;
    for (unsigned i = (blockIdx.x << 16) + threadIdx.x; i >> 16 == blockIdx.x; i += blockDim.x) {
        unsigned argument = first + i;
        float found = __uint_as_float(results[i]);
        float expected = wider(__uint_as_float(argument));
        bool wrong = isnan(found) || isnan(expected) ? isnan(found) != isnan(expected)
                                                     : signbit(found) != signbit(expected);
        unsigned apart = isnan(found) ? 0 : __usad(__float_as_uint(found), __float_as_uint(expected), 0);
        ulps = max(ulps, (word)(wrong ? ~0u : apart) << 32 | argument);
        absolute = max(absolute, (word)__float_as_uint(fmaxf(fabsf(found - expected), 0)) << 32 | argument);
    }
    worst += 2 * ((first >> 16) + blockIdx.x);
    atomicMax(worst, ulps);
    atomicMax(worst + 1, absolute);
}

#define SWEEP(name, wider)                                                                  \
    extern "C" __global__ void worst_##name(const word* results, word first, word* worst) { \
        find_worst(results, first, worst, [](double x) { return wider(x); });               \
    }

#define unary(F, name, x, y) name(x)
#define binary(F, name, x, y) name(x, y)
#define pair(F, name, x, y) [&] { F first, second; name(x, &first, &second); return first + second; }()

// The loop of `kernels/src/timed.rs`.
#define TIME(form, F, name)                                                                \
    extern "C" __global__ void time_##name(const F* points, F step, float rounds, F* sums) { \
        word i = blockIdx.x * blockDim.x + threadIdx.x;                                    \
        F x0 = points[4 * i], y0 = points[4 * i + 1];                                      \
        F x1 = points[4 * i + 2], y1 = points[4 * i + 3];                                  \
        F sum = 0;                                                                         \
        for (float left = rounds; left > 0; left -= 1) {                                   \
            sum += form(F, name, x0, y0);                                                  \
            sum += form(F, name, x1, y1);                                                  \
            x0 += step, y0 += step, x1 += step, y1 += step;                                \
        }                                                                                  \
        sums[i] = sum;                                                                     \
    }

