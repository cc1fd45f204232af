#ifndef TARE_TESTS_FUZZ_CONSTANTS_H_
#define TARE_TESTS_FUZZ_CONSTANTS_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "sdk/format/integers.h"
#include "sdk/format/packing.h"
#include "tests/fuzz/draws.h"
#include "tests/support/draft.h"

namespace tare::fuzz {

// Adds random constants to a model.
class Constants {
 public:
  Constants(draft::Draft& model, Dice& dice) : model_(model), dice_(dice) {}

  template <typename Draw>
  auto DrawElements(const draft::Shape& shape, Draw draw) {
    double count = 1;
    for (const int32_t size : shape) count *= size;
    std::vector<decltype(draw())> elements(count > kMaxConstantElements ? 1 : count);
    std::ranges::generate(elements, draw);
    return elements;
  }

  template <typename T>
  uint32_t AddConstant(draft::ElementType type, const draft::Shape& shape,
                       const std::vector<T>& elements) {
    return model_.AddConstant(type, shape, std::as_bytes(std::span(elements)));
  }

  uint32_t AddReals(const draft::Shape& shape) {
    return AddConstant(draft::ElementType::Float32, shape,
                       DrawElements(shape, [&] { return DrawReal(dice_); }));
  }

  uint32_t AddIntegers(draft::ElementType type, const draft::Shape& shape,
                       const std::vector<int64_t>& integers) {
    return AddConstant(type, shape,
                       format::EncodeIntegers(integers, static_cast<tare::ElementType>(type)));
  }

  uint32_t AddCodes(const draft::Shape& shape, const AffineParams& grid, int32_t bits) {
    const bool extreme = dice_.OneIn(4);
    const auto draw = [&] { return extreme ? grid.min : dice_.Int(grid.min, grid.max); };
    if (bits > 8) {
      const auto wide = DrawElements(shape, [&] { return static_cast<int16_t>(draw()); });
      return AddConstant(draft::ElementType::Int16, shape, wide);
    }
    const auto codes = DrawElements(shape, [&] { return static_cast<int8_t>(draw()); });
    return AddConstant(draft::ElementType::Int8, shape, format::PackCodes(codes, bits));
  }

 private:
  // Keeps files small. A constant that needs more is cut short, and so refused.
  static constexpr double kMaxConstantElements = 8192;

  draft::Draft& model_;
  Dice& dice_;
};

}  // namespace tare::fuzz

#endif  // TARE_TESTS_FUZZ_CONSTANTS_H_
