// expect: clean
// flags: -G
#include "idioms.h"
