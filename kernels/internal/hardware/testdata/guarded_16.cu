// Two rows of the block in each warp.
#define TILE 16
#define PAD 0
#include "guarded_tiles.cuh"
