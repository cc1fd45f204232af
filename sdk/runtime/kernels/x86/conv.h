// Int8 convolutions and matrix products for x86, where they outrun XNNPACK's and give the same
// bytes.
#ifndef TARE_SDK_RUNTIME_KERNELS_X86_CONV_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_CONV_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "sdk/arith/affine.h"
#include "sdk/arith/window.h"
#include "sdk/runtime/kernels/x86/job.h"
#include "sdk/runtime/kernels/x86/method.h"
#include "sdk/runtime/memory_budget.h"

namespace tare::x86 {

enum class InstructionSet : uint8_t { kAvx2, kAvx512Vnni };

// A convolution without dilation.
struct ConvSpec {
  Window2d window;
  // Each channel is a group of its own. Otherwise there is one group.
  bool is_depthwise = false;
  size_t input_channels = 0;
  size_t output_channels = 0;
  // [output channels, height, width, input channels of a group], in [-127, 127].
  std::span<const int8_t> weights;
  // One for each output channel, or none.
  std::span<const int32_t> bias;
  // The ProductMultiplier of each output channel, or for a float output its weights' scale.
  std::span<const float> multipliers;
  int32_t input_zero_point = 0;
  // Its min and max already hold the operator's bounds.
  AffineParams output;
  // A dense 1x1 layer may write floats, and then has these in place of the three before.
  std::span<const float> float_bias;
  Bounds float_bounds;
};

class Conv {
 public:
  // Copies what it needs from `spec`. Empty if there is too little memory.
  static std::optional<Conv> Create(
      const ConvSpec& spec, InstructionSet instructions,
      const runtime::MemoryBudget& budget = runtime::MemoryBudget(SIZE_MAX));
  // What Create allocates.
  static size_t PackedBytes(const ConvSpec& spec, InstructionSet instructions);

  // For a pool of that many threads. The job must not outlive this, nor this be moved.
  Job Plan(const Shape& input, size_t threads) const { return {layer_, *method_, input, threads}; }

 private:
  Conv(Layer layer, const Method& method);

  Layer layer_;
  const Method* method_;
};

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_CONV_H_
