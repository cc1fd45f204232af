#include "sdk/runtime/program.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <utility>

#include "sdk/format/shapes.h"
#include "sdk/runtime/xnnpack/library.h"

namespace tare::runtime {
namespace {

// Node i runs at time i.
constexpr Block kAlways{.first = 0, .last = std::numeric_limits<size_t>::max()};
// Weights, biases and tables stay in the file.
constexpr Block kNever{.first = 1, .last = 0};

Status OutOfMemory(uint64_t bytes) {
  return {StatusCode::kOutOfMemory,
          "cannot allocate " + std::to_string(bytes) + " bytes for tensors; use smaller sizes"};
}

}  // namespace

Program::Program(const schema::Model& model)
    : model_(model),
      lifetimes_(model.tensors()->size(), kNever),
      owners_(model.tensors()->size()),
      operands_(model.tensors()->size()) {
  std::iota(owners_.begin(), owners_.end(), 0);
  const auto read = [&](uint32_t tensor, size_t time) {
    Block& lifetime = lifetimes_[owners_[tensor]];
    // A constant is copied in, since a kernel may read past its end.
    if (model.tensors()->Get(tensor)->buffer()) lifetime = kAlways;
    lifetime.last = std::max(lifetime.last, time);
  };

  for (const schema::Port* input : *model.inputs()) lifetimes_[input->tensor()] = kAlways;
  for (uint32_t time = 0; time < model.nodes()->size(); ++time) {
    const schema::Node& node = *model.nodes()->Get(time);
    for (const uint32_t input : ActivationInputs({model, node})) read(input, time);
    if (node.op_type() == schema::Op::Reshape) {
      owners_[node.output()] = owners_[node.inputs()->Get(0)];
    } else {
      lifetimes_[node.output()] = {.first = time, .last = time};
    }
  }
  for (const schema::Port* output : *model.outputs()) read(output->tensor(), kAlways.last);
}

Result<std::unique_ptr<Program>> Program::Create(const schema::Model& model, size_t threads) {
  TARE_RETURN_IF_ERROR(xnnpack::Initialize());
  std::unique_ptr<Program> program(new Program(model));
  if (threads > 1) {
    program->pool_.reset(pthreadpool_create(threads));
    if (program->pool_ == nullptr) return Status(StatusCode::kOutOfMemory, "cannot start threads");
  }
  for (uint32_t time = 0; time < model.nodes()->size(); ++time) {
    const Layer layer(model, *model.nodes()->Get(time));
    Wiring wiring{.output = &program->operands_[layer.node().output()],
                  .pool = program->pool_.get()};
    for (const uint32_t input : ActivationInputs(layer)) {
      wiring.inputs.push_back(&program->operands_[input]);
    }
    TARE_ASSIGN_OR_RETURN(Steps steps, At(layer.Where(), Lower(layer, wiring)));
    for (std::unique_ptr<Step>& step : steps) {
      program->steps_.push_back(std::move(step));
      program->step_times_.push_back(time);
    }
  }
  TARE_RETURN_IF_ERROR(program->Resize(format::DefaultDimensionSizes(model)));
  return program;
}

Status Program::Resize(const std::vector<size_t>& dimension_sizes) {
  TARE_ASSIGN_OR_RETURN(std::vector<Sizes> shapes, format::ResolveShapes(model_, dimension_sizes));
  arena_.reset();
  // One for each tensor, then one for each step's scratch memory.
  std::vector<Block> blocks = lifetimes_;
  for (size_t i = 0; i < operands_.size(); ++i) {
    Operand& operand = operands_[i];
    operand = {format::IsFloat(*model_.tensors()->Get(i)), std::move(shapes[i])};
    if (blocks[i].first > blocks[i].last) continue;
    if (operand.count() > PTRDIFF_MAX / operand.element_bytes()) {
      return OutOfMemory(uint64_t{operand.count()} * operand.element_bytes());
    }
    blocks[i].bytes = operand.count() * operand.element_bytes();
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(const size_t scratch, steps_[i]->Reshape());
    blocks.push_back({scratch, step_times_[i], step_times_[i]});
  }
  return Allocate(blocks);
}

Status Program::Allocate(const std::vector<Block>& blocks) {
  const ArenaPlan plan = PlanArena(blocks);
  static_assert(kArenaAlignment >= kOverread);
  const uint64_t bytes = plan.bytes + kArenaAlignment;
  std::unique_ptr<std::byte, Free> arena;
  if (std::in_range<ptrdiff_t>(bytes)) {
    arena.reset(static_cast<std::byte*>(std::aligned_alloc(kArenaAlignment, bytes)));
  }
  if (arena == nullptr) return OutOfMemory(bytes);

  for (uint32_t i = 0; i < operands_.size(); ++i) {
    if (blocks[owners_[i]].bytes == 0) continue;
    operands_[i].data = arena.get() + plan.offsets[owners_[i]];
    const schema::Tensor& tensor = *model_.tensors()->Get(i);
    if (!tensor.buffer()) continue;
    if (operands_[i].is_float) {
      std::ranges::copy(format::ElementsOf<float>(model_, tensor), operands_[i].floats());
    } else {
      std::ranges::copy(format::CodesOf(model_, tensor), operands_[i].codes());
    }
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    TARE_RETURN_IF_ERROR(steps_[i]->Bind(arena.get() + plan.offsets[operands_.size() + i]));
  }
  arena_ = std::move(arena);
  return {};
}

Status Program::CheckReady() const {
  return arena_ != nullptr ? Status() : InvalidArgument("the last resize failed; resize again");
}

Status Program::Run() {
  TARE_RETURN_IF_ERROR(CheckReady());
  for (const std::unique_ptr<Step>& step : steps_) TARE_RETURN_IF_ERROR(step->Run());
  return {};
}

Status Program::Trace(const std::function<Status(uint32_t node, const Operand& output)>& watch) {
  TARE_RETURN_IF_ERROR(CheckReady());
  size_t step = 0;
  for (uint32_t time = 0; time < model_.nodes()->size(); ++time) {
    for (; step < steps_.size() && step_times_[step] == time; ++step) {
      TARE_RETURN_IF_ERROR(steps_[step]->Run());
    }
    TARE_RETURN_IF_ERROR(watch(time, operands_[model_.nodes()->Get(time)->output()]));
  }
  return {};
}

}  // namespace tare::runtime
