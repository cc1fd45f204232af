#include "sdk/runtime/kernels/x86/conv.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "sdk/arith/limits.h"
#include "sdk/runtime/kernels/x86/pack.h"

namespace tare::x86 {
namespace {

// Whether four times any channel's sum fits int32, whatever the input.
bool QuadrupleSumsFit(const ConvSpec& spec) {
  const int64_t max_centered = std::max(127 - spec.input_zero_point, spec.input_zero_point + 128);
  const int64_t limit = std::numeric_limits<int32_t>::max() / (4 * max_centered);
  const size_t count = spec.weights.size() / spec.output_channels;
  if (static_cast<int64_t>(count) * kMaxWeight <= limit) return true;
  for (size_t channel = 0; channel < spec.output_channels; ++channel) {
    int64_t total = 0;
    for (const int8_t weight : spec.weights.subspan(channel * count, count)) {
      total += std::abs(weight);
    }
    if (total > limit) return false;
  }
  return true;
}

bool SuitsWinograd(const ConvSpec& spec) {
  // With fewer, the transforms cost more than they save.
  constexpr size_t kMinInputs = 8;
  constexpr size_t kMinOutputs = 9;
  const auto& [height, width] = spec.window;
  return !spec.is_depthwise && height.size == 3 && width.size == 3 && height.stride == 1 &&
         width.stride == 1 && spec.input_channels >= kMinInputs && spec.input_channels % 2 == 0 &&
         spec.output_channels >= kMinOutputs && QuadrupleSumsFit(spec);
}

const Method& ChooseMethod(const ConvSpec& spec, InstructionSet instructions) {
  if (instructions == InstructionSet::kAvx512Vnni) return kVnniDirect;
  return SuitsWinograd(spec) ? kAvx2Winograd : kAvx2Direct;
}

}  // namespace

std::optional<Conv> Conv::Create(const ConvSpec& spec, InstructionSet instructions,
                                 const runtime::MemoryBudget& budget) {
  const Method& method = ChooseMethod(spec, instructions);
  Layer layer = Pack(spec, method.packing, budget);
  if (layer.weights == nullptr) return std::nullopt;
  return Conv(std::move(layer), method);
}

size_t Conv::PackedBytes(const ConvSpec& spec, InstructionSet instructions) {
  const Layer layer = LayOut(spec, ChooseMethod(spec, instructions).packing);
  const size_t arrays = spec.float_bias.empty() ? 2 : 4;
  return layer.padded_channels * (layer.bytes_per_channel + arrays * sizeof(float));
}

Conv::Conv(Layer layer, const Method& method) : layer_(std::move(layer)), method_(&method) {}

}  // namespace tare::x86
