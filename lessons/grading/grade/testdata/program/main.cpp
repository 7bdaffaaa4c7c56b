#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "smooth.h"

int main(int, char **args) {
  int n = atoi(args[1]);
  static float in[1000], out[1000];
  srand(atoi(args[2]));
  for (int i = 0; i < n; i++) in[i] = 2.0f * rand() / (float)RAND_MAX - 1;
  smooth(in, out, n);
  printf("Elapsed: %ld\nn = %d\n", (long)clock(), n);
  for (int i = 0; i < n; i++) printf("%.7f\n", out[i]);
}
