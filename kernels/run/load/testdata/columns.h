#define TILE 16
#define DEPTH 64
#define HEIGHT 96
