// --fmad=false keeps every product and sum apart.
// flags: --fmad=false
#include "contraction.cu"
