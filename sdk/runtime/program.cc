#include "sdk/runtime/program.h"

#include <algorithm>

#include "sdk/format/shapes.h"
#include "sdk/ops/misfit.h"
#include "sdk/runtime/brevity.h"
#include "sdk/runtime/linked.h"

namespace tare::runtime {
namespace {

class Chain : public Activation {
 public:
  explicit Chain(std::span<const std::unique_ptr<Activation>> links) : links_(links) {}

  void Apply(void* tensor, size_t first, size_t count) const override {
    for (const std::unique_ptr<Activation>& link : links_) link->Apply(tensor, first, count);
  }

 private:
  std::span<const std::unique_ptr<Activation>> links_;
};

}  // namespace

static_assert(kAlignment % kArenaAlignment == 0);

Result<std::unique_ptr<Program>> Program::Create(std::shared_ptr<const LoadedModel> model,
                                                 size_t threads) {
  const std::vector<size_t> sizes = format::DefaultDimensionSizes(model->root());
  std::unique_ptr<Program> program(new Program(std::move(model)));
  if (threads > 1) {
    program->pool_.reset(pthreadpool_create(threads));
    if (program->pool_ == nullptr) {
      return Misfit({"cannot start ", threads, " threads; use fewer"}, StatusCode::kOutOfMemory);
    }
  }
  // A program that has the kernels of such a model has its optional parts too.
  if (const schema::Model& root = program->model().root(); format::HasKvCache(root))
    program->cache_ = linked::kv_cache(root);
  TARE_RETURN_IF_ERROR(program->Resize(sizes));
  return program;
}

Status Program::Resize(const std::vector<size_t>& dimension_sizes) {
  TARE_ASSIGN_OR_RETURN(MemoryPlan plan,
                        PlanMemory(model_->root(), model_->plan(Fusion::kFused), dimension_sizes));
  if (cache_ != nullptr) plan.step_bytes += cache_->BytesFor(plan.shapes);
  TARE_RETURN_IF_ERROR(model_->budget().Check(plan.bytes()));
  pool_in_use_ = pool_.get();
  // An XNNPACK operator that failed to reshape may be left half changed.
  if (!is_ready()) TARE_RETURN_IF_ERROR(MakeSteps());
  return Apply(std::move(plan), dimension_sizes);
}

Status Program::CheckReady() const {
  return is_ready() ? Status() : InvalidArgument("the last resize failed; resize again");
}

Status Program::MakeSteps() {
  const schema::Model& model = model_->root();
  steps_.clear();
  steps_.resize(model.nodes()->size());
  for (uint32_t node = 0; node < steps_.size(); ++node) {
    const Layer layer(model, *model.nodes()->Get(node));
    Wiring wiring{.output = &operands_[layer.node().output()], .pool = &pool_in_use_};
    for (const uint32_t input : layer.activation_inputs())
      wiring.inputs.push_back(&operands_[input]);
    for (const uint32_t output : layer.more_outputs())
      wiring.more_outputs.push_back(&operands_[output]);
    if (cache_ != nullptr) wiring.cache = cache_->SlotOf(node);
    TARE_ASSIGN_OR_RETURN(steps_[node],
                          At(layer.Where(), Lower(layer, model_->packed(node), wiring)));
  }
  activations_.resize(steps_.size());
  for (const PlannedStep step : model_->plan(Fusion::kFused)) {
    for (uint32_t node = step.first + 1; node <= step.last; ++node) {
      const Layer layer(model, *model.nodes()->Get(node));
      activations_[node] = KernelOf(layer).make_activation(layer, operands_[layer.node().output()]);
    }
  }
  return {};
}

Status Program::Apply(MemoryPlan plan, const std::vector<size_t>& dimension_sizes) {
  arena_.reset();
  is_brief_ = IsBrief(model_->root(), plan.shapes);
  for (uint32_t i = 0; i < operands_.size(); ++i) {
    const schema::Tensor& tensor = *model_->root().tensors()->Get(i);
    operands_[i] = {format::TypeOf(tensor), std::move(plan.shapes[i]),
                    format::IsQuantized(tensor) ? format::GridOf(tensor) : AffineParams{}};
  }
  active_steps_.assign(steps_.size(), {});
  // After the tensors' blocks comes one for each step's scratch memory.
  for (size_t node = 0; node < steps_.size(); ++node) {
    const Layer layer(model_->root(), *model_->root().nodes()->Get(node));
    const bool is_filled =
        tensor(layer.node().inputs()->Get(0)).count() == 0 && format::ResultOfNothing(layer);
    if (tensor(layer.node().output()).count() > 0 && !is_filled) active_steps_[node] = steps_[node];
    for (const std::unique_ptr<Step>& step : active_steps_[node]) {
      TARE_ASSIGN_OR_RETURN(const size_t scratch, step->Reshape());
      plan.blocks.push_back({scratch, node, node});
    }
  }
  const ArenaPlan layout = PlanArena(plan.blocks);
  TARE_RETURN_IF_ERROR(model_->budget().Check(static_cast<double>(layout.bytes) + plan.step_bytes));
  arena_bytes_ = static_cast<size_t>(layout.bytes);
  AlignedBytes arena = AllocateAligned(arena_bytes_);
  if (arena == nullptr) {
    return Misfit({"cannot allocate ", arena_bytes_, " bytes for tensors; use smaller sizes"},
                  StatusCode::kOutOfMemory);
  }

  PlaceTensors(plan, layout, arena.get());
  if (format::HasCounts(model_->root())) {
    TARE_ASSIGN_OR_RETURN(size_tracker_,
                          linked::size_tracking(model_->root(), dimension_sizes, operands_));
  }
  size_t block = operands_.size();
  for (size_t node = 0; node < steps_.size(); ++node) {
    for (const std::unique_ptr<Step>& step : active_steps_[node]) {
      const std::span scratch(arena.get() + layout.offsets[block],
                              static_cast<size_t>(plan.blocks[block].bytes));
      ++block;
      TARE_RETURN_IF_ERROR(step->Bind(scratch.data()));
      if (has_counts()) size_tracker_->Add(node, *step, scratch);
    }
  }
  if (cache_ != nullptr) TARE_RETURN_IF_ERROR(cache_->Fit(dimension_sizes, operands_));
  guard_.Watch({arena.get(), arena_bytes_}, model_->root(), plan, layout);
  arena_ = std::move(arena);
  return {};
}

void Program::PlaceTensors(const MemoryPlan& plan, const ArenaPlan& layout, std::byte* arena) {
  const schema::Model& model = model_->root();
  for (uint32_t i = 0; i < operands_.size(); ++i) {
    if (plan.blocks[plan.owners[i]].bytes == 0) continue;
    operands_[i].data = arena + layout.offsets[plan.owners[i]];
    const schema::Tensor& tensor = *model.tensors()->Get(i);
    if (!tensor.buffer()) continue;
    if (!format::IsInt8(tensor)) {
      std::ranges::copy(format::ElementsOf<std::byte>(model, tensor), operands_[i].data);
    } else {
      std::ranges::copy(format::CodesOf(model, tensor), operands_[i].codes());
    }
  }
}

Status Program::RunStep(PlannedStep planned) {
  if (!has_counts()) return RunKernels(planned);
  TARE_ASSIGN_OR_RETURN(const bool has_work, size_tracker_->Before(planned.first));
  if (planned.is_fused()) TARE_RETURN_IF_ERROR(size_tracker_->Before(planned.last).status());
  if (has_work) TARE_RETURN_IF_ERROR(RunKernels(planned));
  return size_tracker_->After(planned.last);
}

Status Program::RunKernels(PlannedStep planned) {
  guard_.Enter(planned.first);
  const Chain chain({activations_.data() + planned.first + 1, planned.last - planned.first});
  // The first layer of a fused step is one kernel call.
  for (const std::unique_ptr<Step>& step : active_steps_[planned.first]) {
    const Status status = planned.is_fused() ? step->RunFused(chain) : step->Run();
    if (!status.ok()) {
      guard_.Leave();
      return At(Where(model_->root(), planned), status);
    }
  }
  guard_.Leave();
  return {};
}

}  // namespace tare::runtime
