#pragma once
#include "../cooperative_groups.h"

namespace cooperative_groups {

#define WS_COMBINER(name, formula) \
  template <class T> struct name { WS_DEVICE T operator()(T a, T b) const { return formula; } };
WS_COMBINER(plus, a + b)
WS_COMBINER(less, b < a ? b : a)
WS_COMBINER(greater, a < b ? b : a)
WS_COMBINER(bit_and, a & b)
WS_COMBINER(bit_or, a | b)
WS_COMBINER(bit_xor, a ^ b)

template <unsigned Size, class Parent, class T, class Combine>
WS_DEVICE T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
#pragma unroll
  for (int bit = Size / 2; bit > 0; bit /= 2) value = combine(value, tile.shfl_xor(value, bit));
  return value;
}

}  // namespace cooperative_groups
