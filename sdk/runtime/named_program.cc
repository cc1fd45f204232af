#include "sdk/runtime/named_program.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "sdk/format/shapes.h"
#include "sdk/runtime/real_values.h"
#include "sdk/runtime/self_test.h"

#if defined(__ASSOCIATIVE_MATH__) || defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "-ffast-math and -Ofast change how Tare rounds; build //sdk without them"
#endif

namespace tare::runtime {
namespace {

constexpr size_t kMaxThreads = 1024;

std::string Quoted(std::string_view name) { return std::string("'").append(name).append("'"); }

Status NoSuch(const char* kind, std::string_view name, const std::string& known) {
  return InvalidArgument("the model has no " + std::string(kind) + " " + Quoted(name) + "; it has" +
                         (known.empty() ? " none" : known));
}

// The index of the named tensor, if the caller's buffer suits it.
Result<uint32_t> Find(std::span<const tare_tensor> tensors, const char* kind, std::string_view name,
                      tare_type type, size_t count) {
  const auto found = std::ranges::find(tensors, name, &tare_tensor::name);
  if (found == tensors.end()) {
    std::string known;
    for (const tare_tensor& tensor : tensors) known.append(" ").append(Quoted(tensor.name));
    return NoSuch(kind, name, known);
  }
  if (type != TARE_INT8 && type != TARE_FLOAT32) {
    return InvalidArgument("the type is neither TARE_INT8 nor TARE_FLOAT32");
  }
  if (type == TARE_INT8 && found->type == TARE_FLOAT32) {
    return InvalidArgument(std::string(kind) + " " + Quoted(name) +
                           " is float, and has no int8 codes; use TARE_FLOAT32");
  }
  if (count != found->element_count) {
    return InvalidArgument(std::string(kind) + " " + Quoted(name) + " is " +
                           format::ToString(Sizes(found->shape, found->shape + found->rank)) +
                           ", which is " + std::to_string(found->element_count) +
                           " elements, but the buffer has " + std::to_string(count));
  }
  return static_cast<uint32_t>(found - tensors.begin());
}

// Without an early exit, so that it vectorizes.
bool HasNan(std::span<const float> values) {
  int32_t found = 0;
  for (const float value : values) found |= static_cast<int32_t>(std::isnan(value));
  return found != 0;
}

}  // namespace

Result<NamedProgram> NamedProgram::Create(std::shared_ptr<const LoadedModel> model,
                                          size_t threads) {
  if (threads < 1 || threads > kMaxThreads) {
    return InvalidArgument("a context takes 1 to " + std::to_string(kMaxThreads) +
                           " threads, not " + std::to_string(threads));
  }
  NamedProgram named;
  TARE_ASSIGN_OR_RETURN(named.program_, Program::Create(*model->root, threads));
  named.dimension_sizes_ = format::DefaultDimensionSizes(*model->root);
  named.inputs_.resize(model->root->inputs()->size());
  named.outputs_.resize(model->root->outputs()->size());
  named.model_ = std::move(model);
  named.Reset();
  return named;
}

void NamedProgram::Reset() {
  const schema::Model& model = *model_->root;
  const auto describe = [&](const schema::Port* port) {
    const Operand& operand = program_->tensor(port->tensor());
    const AffineParams grid =
        operand.is_float ? AffineParams{} : format::GridOf(*model.tensors()->Get(port->tensor()));
    return tare_tensor{port->name()->c_str(),
                       operand.sizes.size(),
                       operand.sizes.data(),
                       operand.count(),
                       grid.scale,
                       grid.zero_point,
                       operand.is_float ? TARE_FLOAT32 : TARE_INT8};
  };
  std::transform(model.inputs()->begin(), model.inputs()->end(), inputs_.begin(), describe);
  std::transform(model.outputs()->begin(), model.outputs()->end(), outputs_.begin(), describe);
  input_is_set_.assign(inputs_.size(), false);
  has_run_ = false;
}

Status NamedProgram::Resize(std::span<const tare_dimension> dimensions) {
  std::vector<size_t> sizes = dimension_sizes_;
  for (const tare_dimension& wanted : dimensions) {
    if (wanted.name == nullptr) return InvalidArgument("a dimension's name is NULL");
    if (wanted.size == 0) return InvalidArgument("dimension " + Quoted(wanted.name) + " is 0");
    size_t* size = nullptr;
    std::string known;
    for (uint32_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] == 0) continue;
      const std::string_view name = model_->root->dimensions()->Get(i)->name()->string_view();
      if (name == wanted.name) size = &sizes[i];
      known.append(" ").append(Quoted(name));
    }
    if (size == nullptr) return NoSuch("dimension", wanted.name, known);
    *size = wanted.size;
  }
  if (sizes == dimension_sizes_ && program_->CheckReady().ok()) return {};

  Status status = program_->Resize(sizes);
  if (status.ok()) dimension_sizes_ = std::move(sizes);
  if (status.ok() || !program_->CheckReady().ok()) Reset();
  return status;
}

Status NamedProgram::SelfTest() {
  const schema::Model& model = *model_->root;
  if (model.self_test() == nullptr) return Unsupported("the model has no self-test");
  Status status = program_->Resize(format::DefaultDimensionSizes(model));
  if (status.ok()) status = RunSelfTest(model, *program_);
  const Status restored = program_->Resize(dimension_sizes_);
  Reset();
  return status.ok() ? restored : status;
}

Status NamedProgram::SetInput(std::string_view name, tare_type type, const void* elements,
                              size_t count) {
  TARE_RETURN_IF_ERROR(program_->CheckReady());
  TARE_ASSIGN_OR_RETURN(const uint32_t index, Find(inputs_, "input", name, type, count));
  const uint32_t tensor = model_->root->inputs()->Get(index)->tensor();
  if (type == TARE_INT8) {
    std::memcpy(program_->tensor(tensor).data, elements, count);
  } else {
    const std::span values(static_cast<const float*>(elements), count);
    if (HasNan(values)) return InvalidArgument("input " + Quoted(name) + " holds a NaN");
    WriteReal(values, *model_->root->tensors()->Get(tensor), program_->tensor(tensor));
  }
  input_is_set_[index] = true;
  return {};
}

Status NamedProgram::Run() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!input_is_set_[i]) {
      return InvalidArgument("input " + Quoted(inputs_[i].name) + " has no value; set it first");
    }
  }
  TARE_RETURN_IF_ERROR(program_->Run());
  has_run_ = true;
  return {};
}

Status NamedProgram::GetOutput(std::string_view name, tare_type type, void* elements,
                               size_t count) const {
  TARE_ASSIGN_OR_RETURN(const uint32_t index, Find(outputs_, "output", name, type, count));
  if (!has_run_) return InvalidArgument("output " + Quoted(name) + " has no value; run first");
  const uint32_t tensor = model_->root->outputs()->Get(index)->tensor();
  if (type == TARE_INT8) {
    std::memcpy(elements, program_->tensor(tensor).data, count);
  } else {
    ReadReal(*model_->root->tensors()->Get(tensor), program_->tensor(tensor),
             {static_cast<float*>(elements), count});
  }
  return {};
}

}  // namespace tare::runtime
