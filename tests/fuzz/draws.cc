#include "tests/fuzz/draws.h"

#include <algorithm>
#include <cmath>

#include "sdk/arith/function.h"

namespace tare::fuzz {
namespace {

draft::WindowAxis DrawWindowAxis(Dice& dice) {
  const int32_t size = dice.OneIn(16) ? DrawSize(dice, 9) : dice.Int(1, 5);
  const auto rarely = [&] { return dice.OneIn(3) ? DrawSize(dice, 3) : 1; };
  const auto padding = [&] { return dice.OneIn(8) ? DrawSize(dice, 5) : dice.Int(0, size - 1); };
  return {size, rarely(), rarely(), padding(), padding()};
}

}  // namespace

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

uint8_t DrawFunction(Dice& dice) {
  return static_cast<uint8_t>(dice.Int(0, static_cast<int>(Function::kKeep)));
}

std::unique_ptr<draft::Bounds> DrawBounds(Dice& dice) {
  if (dice.OneIn(2)) return nullptr;
  const float min = DrawReal(dice);
  return std::make_unique<draft::Bounds>(min, std::max(min, DrawReal(dice)));
}

std::unique_ptr<draft::Window> DrawWindow(Dice& dice) {
  // These two have kernels of their own.
  const draft::WindowAxis common =
      dice.OneOf<draft::WindowAxis>({{3, 1, 1, 1, 1}, {1, 1, 1, 0, 0}});
  return std::make_unique<draft::Window>(
      dice.OneIn(3) ? draft::Window{common, common}
                    : draft::Window{DrawWindowAxis(dice), DrawWindowAxis(dice)});
}

}  // namespace tare::fuzz
