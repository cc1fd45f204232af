#include "sdk/runtime/ports.h"

#include <algorithm>

#include "sdk/ops/misfit.h"

namespace tare::runtime {
namespace {

// Null for a size that is fixed, derived, or a product.
const char* DimensionName(const schema::Model& model, const schema::Tensor& tensor, uint32_t axis) {
  if (tensor.named_axes() == nullptr || tensor.shape()->Get(axis) != 1) return nullptr;
  const schema::Dimension* found = nullptr;
  for (const schema::NamedAxis* named : *tensor.named_axes()) {
    if (named->axis() != axis) continue;
    if (found != nullptr) return nullptr;
    found = model.dimensions()->Get(named->dimension());
  }
  return found != nullptr && found->default_size() != 0 ? found->name()->c_str() : nullptr;
}

tare_type PortTypeOf(const schema::Tensor& tensor) {
  if (format::IsQuantized(tensor)) return format::IsInt8(tensor) ? TARE_INT8 : TARE_INT16;
  if (format::IsFloat(tensor)) return TARE_FLOAT32;
  return tensor.type() == schema::ElementType::Int64 ? TARE_INT64 : TARE_INT32;
}

}  // namespace

Status NoSuch(const char* kind, std::string_view name, const std::string& known) {
  return InvalidArgument("the model has no " + std::string(kind) + " " + Quoted(name) + "; it has" +
                         (known.empty() ? " none" : known));
}

std::string Quoted(std::string_view name) { return std::string("'").append(name).append("'"); }

Ports::Ports(const char* kind, const schema::Model& model, const Stored& stored)
    : kind_(kind), stored_(&stored), axes_(stored.size()), tensors_(stored.size()) {
  for (uint32_t i = 0; i < stored.size(); ++i) {
    const schema::Tensor& tensor = *model.tensors()->Get(stored.Get(i)->tensor());
    const AffineParams grid = format::IsQuantized(tensor) ? format::GridOf(tensor) : AffineParams{};
    for (uint32_t axis = 0; axis < tensor.shape()->size(); ++axis) {
      axes_[i].names[axis] = DimensionName(model, tensor, axis);
    }
    tensors_[i] = {.name = stored.Get(i)->name()->c_str(),
                   .rank = tensor.shape()->size(),
                   .shape = axes_[i].sizes.data(),
                   .dimension_names = axes_[i].names.data(),
                   .scale = grid.scale,
                   .zero_point = grid.zero_point,
                   .type = PortTypeOf(tensor),
                   .index_limit = static_cast<size_t>(stored.Get(i)->index_limit())};
    if (const auto value = stored.Get(i)->only_value()) {
      axes_[i].only_value = *value;
      tensors_[i].only_value = &axes_[i].only_value;
    }
  }
}

std::string Ports::Where(uint32_t index) const {
  return std::string(kind_) + " " + Quoted(tensors_[index].name);
}

void Ports::Follow(const Program& program) {
  for (uint32_t i = 0; i < tensors_.size(); ++i) {
    const Operand& operand = program.tensor(stored(i).tensor());
    std::ranges::copy(operand.sizes, axes_[i].sizes.begin());
    tensors_[i].element_count = operand.count();
  }
}

Result<uint32_t> Ports::Find(std::string_view name) const {
  const auto found = std::ranges::find(tensors_, name, &tare_tensor::name);
  if (found != tensors_.end()) return static_cast<uint32_t>(found - tensors_.begin());
  std::string known;
  for (const tare_tensor& tensor : tensors_) known.append(" ").append(Quoted(tensor.name));
  return NoSuch(kind_, name, known);
}

Result<uint32_t> Ports::Find(std::string_view name, tare_type type, size_t count) const {
  TARE_ASSIGN_OR_RETURN(const uint32_t index, Find(name));
  const tare_tensor& tensor = tensors_[index];
  if (!IsQuantized(type) && type != TARE_FLOAT32 && !IsInteger(type)) {
    return InvalidArgument("the type is no tare_type");
  }
  const auto refuse = [&](std::initializer_list<Phrase> phrases) {
    return InvalidArgument(Where(index) + Misfit(phrases).message());
  };
  if (IsQuantized(type) && tensor.type != type) {
    const char* lacks = type == TARE_INT8 ? "int8 codes" : "int16 codes";
    if (IsInteger(tensor.type))
      return refuse({" holds integers, and has no ", lacks, "; use TARE_INT64"});
    if (IsQuantized(tensor.type))
      return refuse({" has no ", lacks, "; use TARE_FLOAT32 or ",
                     type == TARE_INT8 ? "TARE_INT16" : "TARE_INT8"});
    return refuse({" is float, and has no ", lacks, "; use TARE_FLOAT32"});
  }
  if (IsInteger(type) && !IsInteger(tensor.type))
    return refuse({" holds real numbers; use TARE_FLOAT32"});
  if (count != tensor.element_count) {
    return refuse({" is ", std::span(tensor.shape, tensor.rank), ", which is ",
                   tensor.element_count, " elements, but the buffer has ", count});
  }
  return index;
}

}  // namespace tare::runtime
