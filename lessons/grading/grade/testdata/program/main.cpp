#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#include "smooth.h"

int main(int, char **args) {
  int n = atoi(args[1]);
  std::vector<float> in(n), out(n);
  srand(atoi(args[2]));
  for (float &x : in) x = 2.0f * rand() / (float)RAND_MAX - 1;
  smooth(in.data(), out.data(), n);
  printf("Elapsed: %ld\nn = %d\n", (long)clock(), n);
  for (float x : out) printf("%.7f\n", x);
}
