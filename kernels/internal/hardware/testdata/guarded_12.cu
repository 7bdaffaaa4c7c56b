// Warps straddle rows, and the last is half empty.
#define TILE 12
#define PAD 0
#include "guarded_tiles.cuh"
