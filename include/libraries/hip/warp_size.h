// CUDA's `warpSize` is always 32. This one is a constant, as on AMD's cards, and names a device's property too.
#pragma once

#include "hip_common.h"

#define warpSize softwarp_warpSize
static constexpr int warpSize = SOFTWARP_WAVEFRONT_LANES;
