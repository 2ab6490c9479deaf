// cuda.h can be included, but its functions are refused by name.
// unchecked: it does not compile
// compilers: clang
// exit: 125
// stderr: 'cuInit' is unavailable
// stderr: use nvcc
#include <cuda.h>

CUresult start() { return cuInit(0); }

int main() {}
