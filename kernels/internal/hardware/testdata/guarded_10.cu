// Rows of 40 bytes allow 8-byte loads but not 16-byte ones.
#define TILE 10
#define PAD 0
#include "guarded_tiles.cuh"
