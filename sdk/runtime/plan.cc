#include "sdk/runtime/plan.h"

#include <algorithm>

namespace tare::runtime {
namespace {

using format::Layer;

// For each tensor. The app counts as the reader of an output.
std::vector<uint32_t> CountReaders(const schema::Model& model) {
  std::vector<uint32_t> readers(model.tensors()->size());
  for (const schema::Node* node : *model.nodes()) {
    for (const uint32_t input : *node->inputs()) ++readers[input];
  }
  for (const schema::Port* output : *model.outputs()) ++readers[output->tensor()];
  return readers;
}

// Whether it is one constant for all channels, or one for each.
bool IsPerChannel(const schema::Tensor& slopes, int32_t channels) {
  const auto shape = format::SpanOf(slopes.shape());
  if (!slopes.buffer() || shape.size() > 4) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && (axis + 1 < shape.size() || shape[axis] != channels)) return false;
  }
  return true;
}

bool IsActivationOf(const Layer& conv, const Layer& next) {
  if (conv.node().op_type() != schema::Op::Conv || conv.is_float()) return false;
  const bool can_fuse = next.node().op_type() == schema::Op::LookupTable ||
                        (next.node().op_type() == schema::Op::PRelu &&
                         IsPerChannel(next.input(1), conv.input(Layer::kWeights).shape()->Get(0)));
  return can_fuse && next.node().inputs()->Get(0) == conv.node().output();
}

}  // namespace

Plan PlanSteps(const schema::Model& model, Fusion fusion) {
  const std::vector<uint32_t> readers = CountReaders(model);
  const auto& nodes = *model.nodes();
  Plan plan;
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    if (fusion == Fusion::kFused && i > 0 && readers[nodes.Get(i - 1)->output()] == 1 &&
        IsActivationOf({model, *nodes.Get(i - 1)}, {model, *nodes.Get(i)})) {
      plan.back().last = i;
    } else {
      plan.push_back({i, i});
    }
  }
  return plan;
}

bool HasFusedStep(const schema::Model& model) {
  return std::ranges::any_of(PlanSteps(model, Fusion::kFused), &PlannedStep::is_fused);
}

std::string Where(const schema::Model& model, PlannedStep step) {
  std::string where = Layer(model, *model.nodes()->Get(step.first)).Where();
  if (!step.is_fused()) return where;
  return where.append(" fused with ").append(Layer(model, *model.nodes()->Get(step.last)).Where());
}

}  // namespace tare::runtime
