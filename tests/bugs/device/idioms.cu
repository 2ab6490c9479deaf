// expect: clean
#include "idioms.h"
