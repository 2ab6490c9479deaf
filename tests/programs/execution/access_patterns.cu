// Array accesses of every shape that has a quick path, beside shapes that nearly have one, and barriers in blocks
// that are preempted and that lose warps on the way. The host computes what each should give.
// findings: barrier
#include <cstdio>
#include <vector>

constexpr int THREADS = 256, HALF = 1024, SHAPES = 7;

__host__ __device__ int index_of(int shape, int t) {
    switch (shape) {
    case 0: return t;                     // neighbours
    case 1: return t - 100;               // neighbours, passing zero within a run of lanes
    case 2: return t / 8 * 19;            // one element for each run
    case 3: return -1 - t / 32;           // one element for each warp, below the pointer
    case 4: return t / 16 * 50 + t % 16;  // two rows for each warp
    case 5: return t % 32 == 31 ? 3 : t;  // neighbours but for the last lane
    default: return t * 3 - 300;
    }
}

template <class T> __global__ void gather(const int *indexes, const T *middle, T *out) {
    out[threadIdx.x] = middle[indexes[threadIdx.x]];
}

template <class T> int wrong_elements() {
    int *indexes, wrong = 0;
    T *array, *out;
    cudaMallocManaged(&indexes, THREADS * sizeof(int));
    cudaMallocManaged(&array, 2 * HALF * sizeof(T));
    cudaMallocManaged(&out, THREADS * sizeof(T));
    for (int i = 0; i < 2 * HALF; i++) array[i] = T(i * 7 + i / 256);
    for (int shape = 0; shape < SHAPES; shape++) {
        for (int t = 0; t < THREADS; t++) indexes[t] = index_of(shape, t);
        gather<<<1, THREADS>>>(indexes, array + HALF, out);
        cudaDeviceSynchronize();
        for (int t = 0; t < THREADS; t++) wrong += out[t] != array[HALF + indexes[t]];
    }
    return wrong;
}

// The store goes to the element that the index named before the load replaced it.
__global__ void chase(int hops, const int *next, int *visits) {
    int at = threadIdx.x;
#pragma unroll 1
    for (int hop = 0; hop < hops; hop++) {
        int *visited = &visits[at];
        at = next[at];
        *visited = at;
    }
}

// Each warp leaves after its own number of rounds.
__host__ __device__ int rounds_of(int t) { return 3000 + t / 32 * 2 % 7 * 500; }

__global__ void rotate(unsigned *out) {
    __shared__ unsigned ring[THREADS];
    int t = threadIdx.x;
    ring[t] = t;
    for (int round = 0; round < rounds_of(t); round++) {
        __syncthreads();
        unsigned neighbour = ring[(t + 33) % THREADS];
        __syncthreads();
        if ((t + round) % 5) ring[t] = neighbour * 3 + 1;
    }
    out[t] = ring[t];
}

int main() {
    printf("wrong bytes %d, floats %d, doubles %d\n", wrong_elements<unsigned char>(), wrong_elements<float>(),
           wrong_elements<double>());

    int *next, *visits, wrong = 0;
    cudaMallocManaged(&next, 4 * THREADS * sizeof(int));
    cudaMallocManaged(&visits, 4 * THREADS * sizeof(int));
    for (int i = 0; i < 4 * THREADS; i++) next[i] = i + THREADS, visits[i] = 0;
    chase<<<1, THREADS>>>(3, next, visits);
    cudaDeviceSynchronize();
    for (int i = 0; i < 4 * THREADS; i++) wrong += visits[i] != (i < 3 * THREADS ? next[i] : 0);
    printf("wrong visits %d\n", wrong);

    unsigned *out;
    cudaMallocManaged(&out, THREADS * sizeof(unsigned));
    rotate<<<1, THREADS>>>(out);
    cudaDeviceSynchronize();
    std::vector<unsigned> ring(THREADS);
    for (int t = 0; t < THREADS; t++) ring[t] = t;
    for (int round = 0; round < 6000; round++) {
        std::vector<unsigned> before = ring;
        for (int t = 0; t < THREADS; t++)
            if (round < rounds_of(t) && (t + round) % 5) ring[t] = before[(t + 33) % THREADS] * 3 + 1;
    }
    printf("ring %s\n", ring == std::vector<unsigned>(out, out + THREADS) ? "right" : "wrong");
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}
