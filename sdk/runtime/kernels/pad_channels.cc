// Appends constant channels to each pixel, as a residual connection does where a network widens.
// XNNPACK makes a call for each pixel.
#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/multiples.h"
#include "sdk/runtime/real_values.h"

namespace tare::runtime::kernels {
namespace {

class PadChannelsStep : public Step {
 public:
  PadChannelsStep(Wiring wiring, float value) : Step(std::move(wiring)), value_(value) {}

  Result<size_t> Reshape() override {
    Operand filler = output();
    filler.data = filler_.data();
    std::array<float, kChunk> values{};
    values.fill(value_);
    WriteReal(std::span(values).first(kChunk / filler.element_bytes()), filler, 0);
    return size_t{0};
  }

  Status Run() override {
    constexpr size_t kTileBytes = 65536;
    const size_t channels = output().sizes.back();
    ParallelFor(output().count() / channels,
                DivideUp(kTileBytes, channels * output().element_bytes()),
                [this](size_t first, size_t count) { PadPixels(first, count); });
    return {};
  }

 private:
  static constexpr size_t kChunk = 32;

  void PadPixels(size_t first, size_t count) const {
    const size_t own = input().sizes.back() * input().element_bytes();
    const size_t padded = output().sizes.back() * output().element_bytes();
    const std::byte* from = input().as<const std::byte>() + first * own;
    std::byte* to = output().as<std::byte>() + first * padded;
    const std::array<std::byte, kChunk> filler = filler_;
    for (size_t left = count; left > 0; --left, from += own, to += padded) {
      // Whole chunks run over into the next pixels, which overwrite that. The last ones have none.
      const bool has_room = (left - 1) * own >= kChunk;
      if (has_room) {
        for (size_t at = 0; at < own; at += kChunk) std::memcpy(to + at, from + at, kChunk);
        for (size_t at = own; at < padded; at += kChunk)
          std::memcpy(to + at, filler.data(), kChunk);
      } else {
        std::memcpy(to, from, own);
        for (size_t at = own; at < padded; ++at) to[at] = filler[at % kChunk];
      }
    }
  }

  float value_;
  alignas(float) std::array<std::byte, kChunk> filler_{};
};

}  // namespace

StepOr MakePadChannelsStep(const Layer& layer, Wiring wiring) {
  return std::make_unique<PadChannelsStep>(std::move(wiring), layer.node().op_as_Pad()->value());
}

}  // namespace tare::runtime::kernels
