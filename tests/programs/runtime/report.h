// How the runtime tests print what they see.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "../support/check.h"

inline void printStatus(const char *name, cudaError_t e) { printf("%s: %s\n", name, cudaGetErrorName(e)); }

// Prints the call and its code, and clears the last error for the next case.
#define TRY(...) (printStatus(#__VA_ARGS__, (__VA_ARGS__)), (void)cudaGetLastError())

#define SHOW(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
