// The plan of a run: which nodes are computed together.
#ifndef TARE_SDK_RUNTIME_PLAN_H_
#define TARE_SDK_RUNTIME_PLAN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "sdk/format/reader.h"

namespace tare::runtime {

// Both give the same bytes. Apps run fused; the other mode shows each node's output and time.
enum class Fusion : uint8_t { kFused, kUnfused };

// The nodes from `first` to `last`. Each but the first works in place on the output of the one
// before, which nothing else reads.
struct PlannedStep {
  uint32_t first;
  uint32_t last;

  bool is_fused() const { return first < last; }
};

// In the order of execution. It holds for all sizes and CPUs.
using Plan = std::vector<PlannedStep>;

// Fuses an int8 convolution with a table, or a PRelu of constant slopes for its channels, that is
// the next node and its only reader. A float layer takes any number of such tables, channel
// affines and softmaxes.
Plan PlanSteps(const schema::Model& model, Fusion fusion);

// "node 'conv1'", or "node 'conv1' fused with node 'prelu1'", for errors.
std::string Where(const schema::Model& model, PlannedStep step);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_PLAN_H_
