// Rows of 33 floats are too loosely aligned to merge loads.
#define TILE 32
#define PAD 1
#include "guarded_tiles.cuh"
