#include "tests/fuzz/draws.h"

#include <cmath>

namespace tare::fuzz {

int32_t DrawSize(Dice& dice, int32_t usual_max) {
  if (dice.OneIn(64)) return dice.OneOf({255, 256, 257, 2049, 65535, 65536, 65537, 1 << 23});
  return dice.OneIn(8) ? dice.OneOf({8, 16, 32, 64}) + dice.Int(-1, 1) : dice.Int(1, usual_max);
}

float DrawReal(Dice& dice) {
  if (dice.OneIn(64)) return dice.OneOf({INFINITY, -INFINITY, 3e38f, -3e38f, 1e-40f, -0.0f});
  return dice.Real(-2, 2);
}

float DrawRatio(Dice& dice, const RatioLimits& limits, float usual) {
  if (dice.OneIn(8)) return dice.OneOf({limits.min, std::nextafter(limits.max, 0.0f), limits.max});
  return usual * dice.Real(0.5f, 2);
}

AffineParams DrawGrid(Dice& dice, float scale, int32_t bits) {
  const int32_t half = 1 << (bits - 1);
  return {scale, dice.OneOf({0, -half, half - 1, dice.Int(-half, half - 1)}), -half, half - 1};
}

float DrawScale(Dice& dice) {
  return dice.OneIn(16) ? std::ldexp(1.0f, dice.Int(-126, 127)) : dice.Real(0.01f, 0.1f);
}

int32_t DrawBits(Dice& dice) { return dice.OneIn(4) ? dice.Int(2, 7) : 8; }

}  // namespace tare::fuzz
