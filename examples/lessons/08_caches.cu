// The cache hierarchy: the same walk through a table is faster when the table fits a nearer cache.
#include "lesson.h"

const int NODES = 8192;

// 1 MiB of these fits only the L2.
struct Node {
    int next;
    int unused_here[31];
};

__global__ void wide_nodes(const Node *nodes, int *ends, int steps) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, at = thread % NODES;
    for (int step = 0; step < steps; step++) at = nodes[at].next;
    ends[thread] = at;
}

// The links alone are 32 KiB, and fit each multiprocessor's L1.
__global__ void packed_links(const int *next, int *ends, int steps) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, at = thread % NODES;
    for (int step = 0; step < steps; step++) at = next[at];
    ends[thread] = at;
}

// Visits all nodes, in a scattered order.
int successor(size_t node) { return (node * 1237 + 4321) % NODES; }

int main() {
    const int blocks = 32, count = blocks * 64, steps = 512;
    Node *nodes = device_array<Node>(NODES, [](size_t node) { return Node{successor(node), {}}; });
    int *next = device_array<int>(NODES, successor), *a = device_array<int>(count), *b = device_array<int>(count);
    float before = timed([&] { wide_nodes<<<blocks, 64>>>(nodes, a, steps); });
    float after = timed([&] { packed_links<<<blocks, 64>>>(next, b, steps); });
    return conclude(before, after, a, b, count);
}
