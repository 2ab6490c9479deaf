// Everything that device code can use without an #include, and the standard headers that come along under nvcc.
#pragma once

#include "../math/library.h"
#include "atomics.h"
#include "barriers.h"
#include "clusters.h"
#include "coordinates.h"
#include "integer.h"
#include "maskless.h"
#include "memory.h"
#include "min_max.h"
#include "ordered_atomics.h"
#include "packed.h"
#include "services.h"
#include "surfaces.h"
#include "textures.h"
#include "unavailable.h"
#include "warp.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>
#include <utility>
