// `foreign.ptx` is `nvcc -ptx -arch=sm_75 foreign.cu`.
struct Mixed { short a; double b; };

__constant__ float bias[2];

extern "C" __global__ void echo(signed char byte, unsigned short half, int word,
                                unsigned long long wide, float single, double twice, Mixed mixed,
                                const unsigned* in, unsigned long long* out, double* same) {
    out[0] = byte;
    out[1] = half;
    out[2] = word;
    out[3] = wide;
    out[4] = __float_as_uint(single);
    out[5] = __double_as_longlong(twice);
    out[6] = mixed.a;
    out[7] = __double_as_longlong(mixed.b);
    out[8] = *in;
    *same = twice;
}

extern "C" __global__ void add_bias(float* x) { *x += bias[1]; }
