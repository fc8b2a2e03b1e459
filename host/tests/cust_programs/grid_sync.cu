// nvcc -ptx -arch=sm_75 grid_sync.cu makes grid_sync.ptx.
#include <cooperative_groups.h>

// In each round every thread takes the next thread's word, and adds one.
extern "C" __global__ void rotate(unsigned *data, unsigned rounds) {
    auto grid = cooperative_groups::this_grid();
    unsigned own = grid.thread_rank(), next = (own + 1) % (unsigned)grid.size();
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
        unsigned word = data[next];
        grid.sync();
        data[own] = word + 1;
        grid.sync();
    }
}
