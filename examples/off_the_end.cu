// A kernel with a bug: it follows a list past its last node. softwarp gives the error that a card would, and says which
// thread did what, on which line.
// exit: 1
// stderr: off_the_end.cu:13
#include <cstdio>

struct Node {
    int value;
    Node *next;
};

__global__ void second_value(const Node *list, int *out) {
    *out = list->next->value;
}

int main() {
    Node only = {7, nullptr}, *list;
    int *out;
    cudaMalloc(&list, sizeof only);
    cudaMalloc(&out, sizeof *out);
    cudaMemcpy(list, &only, sizeof only, cudaMemcpyHostToDevice);
    second_value<<<1, 1>>>(list, out);
    cudaError_t error = cudaDeviceSynchronize();
    printf("%s\n", cudaGetErrorName(error));
    return error != cudaSuccess;
}
