// expect: uninitialized
// Unwritten values are found where they matter, however far they have been copied.
// twin: fixed
#include "support.h"

struct Flags { unsigned low : 3, high : 5; char letter; int number; };

__global__ void branch(const int *in, int *out) {
    if (in[threadIdx.x] > 5) atomicAdd(out, 1);  // fault: uninitialized
}

__global__ void address(const int *in, int *out) {
    out[threadIdx.x + 32 * (in[threadIdx.x] & 1)] = 1;  // fault: uninitialized
}

__global__ void relay(const int *in, int *out) {
    __shared__ int tile[32];
    tile[threadIdx.x] = in[threadIdx.x];  // fault: uninitialized
    __syncthreads();
    out[threadIdx.x] = __shfl_xor_sync(~0u, tile[31 - threadIdx.x], 1);
}

__global__ void twice(int *data) { data[threadIdx.x] *= 2; }

__global__ void count(int *total) {
    atomicAdd(total, 1);  // fault: uninitialized
}

__global__ void local(int *out, int written, int index) {
    int values[8];
    for (int i = 0; i < written; i++) values[i] = i;
    *out = values[index] + 1;  // fault: uninitialized
}

__global__ void print(const int *in, int wanted) {
    if (wanted) printf("%d\n", *in);  // fault: uninitialized
}

// Always correct: unwritten bits are read, and never matter.
__global__ void set(Flags *flags) { flags[threadIdx.x].low = 5, flags[threadIdx.x].letter = 'a'; }
__global__ void harmless(const Flags *flags, Flags *copies, const int *in, int *out, int valid) {
    Flags own = copies[threadIdx.x] = flags[threadIdx.x];
    int doubled = 2 * in[threadIdx.x];
    if (own.low == 5 && own.letter == 'a') out[threadIdx.x] = threadIdx.x < valid ? doubled : 7;
}

int main(int argc, char **) {
    const bool slip = argc == 1;
    auto input = [&] { return slip ? unwritten(32) : zeros(32); };
    branch<<<1, 32>>>(input(), zeros(1));
    address<<<1, 32>>>(input(), zeros(64));

    int *relayed = unwritten(32), *copied = zeros(32);
    relay<<<1, 32>>>(input(), relayed);
    cudaMemcpy(copied, relayed, 32 * sizeof(int), cudaMemcpyDeviceToDevice);
    twice<<<1, 32>>>(copied);
    fetch(copied);

    int *total = input(), *managed;
    count<<<2, 32>>>(total);
    fetch(total);
    cudaMallocManaged(&managed, sizeof(int));
    allocations.push_back(managed);
    local<<<1, 1>>>(managed, 8 - slip, 7);
    print<<<1, 1>>>(input(), slip);

    Flags *flags = unwritten<Flags>(32), *copies = unwritten<Flags>(32);
    int *out = zeros(32);
    set<<<1, 32>>>(flags);
    harmless<<<1, 32>>>(flags, copies, unwritten(32), out, 0);
    return finish(fetch(out) == 7 && fetch(copies).low == 5);
}
