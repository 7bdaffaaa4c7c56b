// problem: vector-add
// launch: grid(1) block(256)
__global__ void vector_add(const float *a, const float *b, float *c, int n) {
  // TODO: add this thread's element, and make the grid in the comment above cover all n.
}
