#include "sdk/runtime/lower.h"

#include <utility>

#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/linked.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime {

bool HasWeights(const Layer& layer) { return layer.traits().quant_rule == QuantRule::kWeighted; }

Result<Steps> Lower(const Layer& layer, const PackedLayer* packed, const Wiring& wiring) {
  const Kernel& kernel = KernelOf(layer);
  Steps steps;
  if (packed == nullptr && kernel.make_step == nullptr) return steps;
  StepOr step = packed != nullptr ? packed->MakeStep(wiring) : kernel.make_step(layer, wiring);
  if (step.ok() && kernel.make_clamp != nullptr) {
    steps.push_back(*std::move(step));
    step = kernel.make_clamp(layer, {{wiring.output}, wiring.output, wiring.pool});
  }
  if (!step.ok()) return step.status();
  if (*step != nullptr) steps.push_back(*std::move(step));
  return steps;
}

double StepBytes(const Layer& layer, const Sizes& output, size_t threads) {
  // The objects themselves: two steps, an XNNPACK operator and a table at most.
  constexpr double kFixed = 4096;
  constexpr double kPerTerm = kernels::kTermValues * sizeof(float);
  double bytes = kFixed + static_cast<double>(layer.input_count()) * sizeof(Operand*) +
                 xnnpack::BufferBytes(layer, output);
  if (const schema::LookupTable* lookup = layer.node().op_as_LookupTable();
      lookup && layer.is_float()) {
    bytes += kPerTerm * lookup->expression()->size() * static_cast<double>(threads);
  }
  return bytes;
}

double ActivationBytes(const Sizes& output) {
  // A PRelu's slopes, which are more than a table.
  return (static_cast<double>(output.back()) + 2 * kernels::kSlopeRun) * sizeof(float);
}

}  // namespace tare::runtime
