#include <stdio.h>
#include <stdlib.h>

// Each vertex has three edges. A level is -1 until the search reaches its vertex.
void search(const int *edges, int *level, int n);

int main(int, char **args) {
  int n = atoi(args[1]), *edges = new int[3 * n], *level = new int[n];
  for (int e = 0; e < 3 * n; e++) edges[e] = (e * 7 + 1) % n, level[e / 3] = e < 3 ? 0 : -1;
  search(edges, level, n);
  for (int v = 0; v < n; v++) printf("%d\n", level[v]);
}
