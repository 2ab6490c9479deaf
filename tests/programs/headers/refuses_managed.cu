// clang would ignore the qualifier, and the host would get a copy of its own.
// unchecked: it does not compile
// compilers: clang
// exit: 125
// stderr: cannot do __managed__
// stderr: use nvcc
__device__ __managed__ int counter;

int main() {}
