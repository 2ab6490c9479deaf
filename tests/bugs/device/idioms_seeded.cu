// expect: clean
// options: --seed 7
#include "idioms.h"
