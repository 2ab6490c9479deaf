// A built-in function that the headers lack is refused by name.
// unchecked: it does not compile
// compilers: clang
// exit: 125
// stderr: tex2D
// stderr: use nvcc
__global__ void sample(cudaTextureObject_t texture, float *out) { *out = tex2D<float>(texture, 0.5f, 0.5f); }

int main() {}
