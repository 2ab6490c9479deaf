#pragma once
#include <cstdio>
#include <cstdlib>

// Ends the program if a call of any CUDA library fails.
#define CHECK(call)                                   \
  do {                                                \
    if (int code_ = (int)(call)) {                    \
      printf("line %d: error %d\n", __LINE__, code_); \
      exit(1);                                        \
    }                                                 \
  } while (0)
