// expect: race
// Races inside a warp, between warps and between blocks, each beside the order that cures it.
// twin: fixed
#include "support.h"

__global__ void vote_orders_nothing(int *out, bool slip) {
    __shared__ int slots[32];
    slots[threadIdx.x] = threadIdx.x;
    if (slip) out[32 + threadIdx.x] = __any_sync(~0u, threadIdx.x);
    else __syncwarp();
    out[threadIdx.x] = slots[threadIdx.x ^ 1];  // fault: race
}

__global__ void half_a_warp(int *out, bool slip) {
    __shared__ int slots[32];
    slots[threadIdx.x] = threadIdx.x;
    __syncwarp(0xffffu << (threadIdx.x & 16));
    out[threadIdx.x] = slots[threadIdx.x ^ (slip ? 16 : 8)];  // fault: race
}

__global__ void one_instruction(int *out, bool slip) {
    out[threadIdx.x / 2] = threadIdx.x / (slip ? 1 : 2);  // fault: race
}

__global__ void bytes(char *out, bool slip) {
    out[threadIdx.x] = 1;
    if (threadIdx.x == 63) ((short *)out)[slip ? 31 : 32] = 0x0202;  // fault: race
}

__global__ void many_readers(int *data, int *out, bool slip) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = data[0];
    __syncthreads();
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) data[!slip] = 1;  // fault: race
}

__global__ void cleared_late(int *out, bool slip) {
    __shared__ volatile int total;
    if (threadIdx.x == 0) total = 0;  // fault: race
    if (!slip) __syncthreads();
    atomicAdd((int *)&total, threadIdx.x);
    __syncthreads();
    *out = total;
}

__global__ void read_early(int *total, int *out, bool slip) {
    atomicAdd(total, 1);
    if (!slip) __syncthreads();
    if (threadIdx.x == 63) *out = *total;  // fault: race
}

__global__ void narrow_fence(int *data, int *flag, bool slip) {
    if (blockIdx.x == 0) {
        data[0] = 1;  // fault: race
        if (slip) __threadfence_block();
        else __threadfence();
        atomicExch(flag, 1);
    } else {
        while (atomicAdd(flag, 0) == 0) {}
        __threadfence();
        data[1] = data[0];
    }
}

__global__ void written_after_release(int *data, int *flag, bool slip) {
    if (blockIdx.x == 0) {
        asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flag) : "memory");
        data[2 * !slip] = 1;  // fault: race
    } else {
        for (int seen = 0; !seen;) asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
        data[1] = data[0];
    }
}

__global__ void two_locks(int *data, int *locks, bool slip) {
    int *lock = locks + (slip ? blockIdx.x : 0);
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *data += 1;  // fault: race
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void named_barrier(int *out, bool slip) {
    __shared__ int slots[96];
    int warp = threadIdx.x / 32;
    slots[threadIdx.x] = threadIdx.x;
    if (warp == 0) asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (warp == 1) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[threadIdx.x] = slots[threadIdx.x + (slip ? 32 : -32)];  // fault: race
    }
}

int main(int argc, char **) {
    const bool slip = argc == 1;
    vote_orders_nothing<<<1, 32>>>(zeros(64), slip);
    half_a_warp<<<1, 32>>>(zeros(32), slip);
    one_instruction<<<1, 32>>>(zeros(16), slip);
    bytes<<<1, 64>>>(zeros<char>(66), slip);
    many_readers<<<20, 64>>>(zeros(2), zeros(20 * 64), slip);
    cleared_late<<<1, 64>>>(zeros(1), slip);
    read_early<<<1, 64>>>(zeros(1), zeros(1), slip);
    narrow_fence<<<2, 1>>>(zeros(2), zeros(1), slip);
    written_after_release<<<2, 1>>>(zeros(3), zeros(1), slip);
    two_locks<<<2, 40>>>(zeros(1), zeros(2), slip);
    named_barrier<<<1, 96>>>(zeros(96), slip);
    return finish();
}
