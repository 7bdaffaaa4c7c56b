// Conversions for a 16-bit float with Fraction bits of fraction, where no instruction does them.
#pragma once

namespace __warpstep {

template <int Fraction> struct Format {
  static constexpr int Bias = (1 << (14 - Fraction)) - 1, AllOnes = 0x7fff >> Fraction << Fraction;

  static WS_BOTH unsigned short narrow(double x) {
    if (x != x) return 0x7fff;
    unsigned long long bits = as<unsigned long long>(x), digits = bits << 12 >> 12 | 1ull << 52;
    int sign = bits >> 63 << 15, exponent = int(bits >> 52 & 0x7ff) - 1023 + Bias;
    int dropped = 52 - Fraction + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    digits = (digits + (1ull << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;  // ties go to even
    int magnitude = ((exponent < 1 ? 0 : exponent - 1) << Fraction) + digits;
    return sign | (magnitude < AllOnes ? magnitude : AllOnes);
  }

  static WS_BOTH float widen(unsigned short bits) {
    unsigned sign = unsigned(bits >> 15) << 31, magnitude = (bits & 0x7fff) << (23 - Fraction);
    if (Bias == 127) return as<float>(sign | magnitude);
    if ((bits & AllOnes) == AllOnes) return as<float>(sign | magnitude | 0x7f800000);
    return as<float>(sign | magnitude) * as<float>((254 - Bias) << 23);
  }
};

}  // namespace __warpstep
