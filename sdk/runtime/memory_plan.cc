#include "sdk/runtime/memory_plan.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "sdk/format/shapes.h"
#include "sdk/runtime/lower.h"

namespace tare::runtime {
namespace {

constexpr Block kAlways{.first = 0, .last = std::numeric_limits<size_t>::max()};
// Weights, biases and tables are not in the arena.
constexpr Block kNever{.first = 1, .last = 0};

// Lets a run write a state over its own input, if that has been read for the last time by then.
void KeepStatesInPlace(const schema::Model& model, std::span<const size_t> last_reads,
                       MemoryPlan& plan) {
  if (format::StatesOf(model).empty() || format::HasCounts(model)) return;
  // A bad index ends a run, which must leave the state as it was.
  size_t last_check = 0;
  for (uint32_t time = 0; time < model.nodes()->size(); ++time) {
    const Layer layer(model, *model.nodes()->Get(time));
    if (layer.traits().RoleOf(0) == OperandRole::kIndices) last_check = time;
  }
  for (const schema::State& state : format::StatesOf(model)) {
    const uint32_t input = model.inputs()->Get(state.input())->tensor();
    const uint32_t output = plan.owners[model.outputs()->Get(state.output())->tensor()];
    if (plan.blocks[output].first <= std::max(last_reads[input], last_check)) continue;
    plan.blocks[output] = kNever;
    std::ranges::replace(plan.owners, output, input);
  }
}

void FindLifetimes(const schema::Model& model, const Plan& steps, MemoryPlan& plan) {
  plan.blocks.assign(model.tensors()->size(), kNever);
  plan.owners.resize(model.tensors()->size());
  std::iota(plan.owners.begin(), plan.owners.end(), 0);
  std::vector<size_t> last_reads(model.tensors()->size());
  const auto read = [&](uint32_t tensor, size_t time) {
    last_reads[plan.owners[tensor]] = time;
    Block& lifetime = plan.blocks[plan.owners[tensor]];
    // A constant is copied in, since a kernel may read past its end.
    if (model.tensors()->Get(tensor)->buffer()) lifetime = kAlways;
    lifetime.last = std::max(lifetime.last, time);
  };

  for (const schema::Port* input : *model.inputs()) plan.blocks[input->tensor()] = kAlways;
  for (const auto [first, last] : steps) {
    const schema::Node& final_node = *model.nodes()->Get(last);
    if (final_node.op_type() == schema::Op::Reshape) {
      plan.owners[final_node.output()] = plan.owners[final_node.inputs()->Get(0)];
    } else {
      plan.blocks[final_node.output()] = {.first = first, .last = last};
      for (const uint32_t output : format::SpanOf(final_node.more_outputs()))
        plan.blocks[output] = {.first = first, .last = last};
    }
    for (uint32_t time = first; time <= last; ++time) {
      const schema::Node& node = *model.nodes()->Get(time);
      if (time < last) plan.owners[node.output()] = final_node.output();
      for (const uint32_t input : Layer(model, node).activation_inputs()) read(input, time);
    }
  }
  for (const schema::Port* output : *model.outputs()) read(output->tensor(), kAlways.last);
  KeepStatesInPlace(model, last_reads, plan);
}

}  // namespace

Result<MemoryPlan> PlanMemory(const schema::Model& model, const Plan& steps,
                              const std::vector<size_t>& dimension_sizes) {
  MemoryPlan plan;
  TARE_ASSIGN_OR_RETURN(plan.shapes, format::ResolveShapes(model, dimension_sizes));
  FindLifetimes(model, steps, plan);
  for (uint32_t i = 0; i < plan.blocks.size(); ++i) {
    Block& block = plan.blocks[i];
    if (block.first > block.last) continue;
    const uint64_t element_bytes = BytesOf(format::TypeOf(*model.tensors()->Get(i)));
    block.bytes = element_bytes * Product(plan.shapes[i]);
  }
  for (const schema::Node* node : *model.nodes()) {
    plan.step_bytes += StepBytes({model, *node}, plan.shapes[node->output()]);
  }
  for (const schema::State& state : format::StatesOf(model))
    plan.step_bytes +=
        static_cast<double>(plan.blocks[model.inputs()->Get(state.input())->tensor()].bytes);
  return plan;
}

}  // namespace tare::runtime
