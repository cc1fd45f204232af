#include "models/importing/source_node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "models/importing/compute.h"
#include "models/importing/constant.h"
#include "models/importing/rounding.h"
#include "models/importing/sizes.h"
#include "models/passes/permutation.h"

namespace tare::importing {
namespace {

Status WrongKind(const SourceNode& node, const Tensor& tensor, std::string_view kind) {
  if (!tensor.literal) return node.NeedsConstant(tensor);
  return InvalidModel(fmt::format("its input '{}' must hold {}", tensor.name, kind));
}

Result<ValueId> ToValue(const Tensor& tensor, const Op& reader, Target& target) {
  if (!tensor.literal) return tensor.value;
  if (tensor.literal->size() == 0)
    return InvalidModel(fmt::format("its constant '{}' is empty", tensor.name));
  if (tensor.holds_integers()) {
    return target.graph.AddConstant(tensor.name, tensor.shape,
                                    Evaluate(*tensor.literal->dims()).value(), tensor.type);
  }
  const bool takes_infinities = As<Compare>(reader) != nullptr || As<Select>(reader) != nullptr;
  const bool may_mask = As<Add>(reader) != nullptr || As<Pairwise>(reader) != nullptr ||
                        As<Gather>(reader) != nullptr;
  const std::vector<float>& floats = *tensor.literal->floats();
  const auto bad = std::ranges::find_if_not(floats, [&](float x) {
    return std::isfinite(x) || (takes_infinities && !std::isnan(x)) || (may_mask && x < 0);
  });
  if (bad != floats.end()) {
    return InvalidModel(fmt::format(
        "its constant '{}' holds {}; only finite numbers can be quantized", tensor.name, *bad));
  }
  return target.AddConstant(tensor.name, tensor.shape, floats);
}

// ONNX gives such operands one type already, but the importer makes its own in int64.
Status GiveIntegersOneType(const SourceNode& node, std::span<Tensor> operands) {
  if (operands.empty() || !std::ranges::all_of(operands, &Tensor::holds_integers)) return {};
  const ElementType common =
      std::ranges::max_element(operands, {}, [](const Tensor& operand) {
        return std::pair(operand.literal == nullptr, HighestOf(operand.type));
      })->type;
  for (Tensor& operand : operands) {
    TARE_ASSIGN_OR_RETURN(operand, EmitCast(node, operand, common));
  }
  return {};
}

// Empty if an operand depends on the data.
Shape JointSizes(std::span<const Tensor> operands) {
  Shape sizes;
  for (const Tensor& operand : operands) {
    if (!operand.literal && operand.from_sizes.empty()) return {};
    for (const Dim& size : operand.from_sizes) {
      if (std::ranges::count(sizes, size) == 0) sizes.push_back(size);
    }
  }
  return sizes;
}

}  // namespace

void Target::Learn(ValueId value) {
  const Shape& shape = graph.values[value].shape;
  for (int32_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis].is_name()) learned_dims.try_emplace(shape[axis].ToString(), Axis{value, axis});
  }
}

bool Target::Knows(const Dim& size) const {
  return std::ranges::all_of(size.names(),
                             [&](const std::string& name) { return learned_dims.contains(name); });
}

Dim Target::FormulaOf(const Dim& size) const {
  const auto found = formulas.find(size.ToString());
  return found == formulas.end() ? size : found->second;
}

void Target::Remember(const Dim& a, const Dim& b) {
  for (const Dim* size : {&a, &b}) {
    if (size->is_name()) formulas.try_emplace(size->ToString(), *size);
  }
}

ValueId Target::AddConstant(const std::string& name, const Shape& shape,
                            const std::vector<float>& floats) {
  const auto is_same = [&](ValueId id) {
    const std::span<const float> earlier = graph.values[id].elements<float>();
    return earlier.size() == floats.size() &&
           std::memcmp(earlier.data(), floats.data(), earlier.size_bytes()) == 0;
  };
  const auto latest = constants.find(name);
  if (latest == constants.end() || !is_same(latest->second)) {
    return constants[name] = graph.AddConstant(name, shape, floats);
  }
  graph.values.push_back({name, shape, graph.values[latest->second].constant});
  return static_cast<ValueId>(graph.values.size() - 1);
}

Tensor AsFloats(const Tensor& x) {
  if (!x.is_fixed() || !x.holds_integers()) return x;
  const Sizes integers = Evaluate(*x.literal->dims()).value();
  return Tensor::Of({x.literal->shape, std::vector<float>(integers.begin(), integers.end())},
                    x.name);
}

Tensor Tensor::Of(Literal literal, std::string name) {
  Shape shape = ToShape(literal.shape);
  const ElementType type = literal.dims() != nullptr ? ElementType::kInt64 : ElementType::kFloat32;
  return {.name = std::move(name),
          .shape = std::move(shape),
          .literal = std::make_shared<const Literal>(std::move(literal)),
          .type = type};
}

Tensor Tensor::Filled(const Sizes& shape, float value, std::string name) {
  return Of({shape, std::vector<float>(ElementCount(ToShape(shape)).factor(), value)},
            std::move(name));
}

std::vector<Tensor> SourceNode::AllInputs() const {
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < inputs.size(); ++i) tensors.push_back(input(i));
  return tensors;
}

Result<std::vector<float>> SourceNode::Floats(size_t index) const {
  const Tensor& tensor = input(index);
  if (!tensor.literal || tensor.literal->floats() == nullptr)
    return WrongKind(*this, tensor, "floats");
  return *tensor.literal->floats();
}

Result<float> SourceNode::Scalar(size_t index, float absent) const {
  if (!Has(index)) return absent;
  const Tensor number = AsFloats(input(index));
  if (!number.is_fixed() || number.literal->size() != 1 ||
      std::isnan(number.literal->floats()->front())) {
    return WrongKind(*this, number, "one number");
  }
  return number.literal->floats()->front();
}

Result<std::vector<Dim>> SourceNode::Dims(size_t index) const {
  const Tensor& tensor = input(index);
  if (!tensor.literal || tensor.literal->dims() == nullptr)
    return WrongKind(*this, tensor, "integers");
  return *tensor.literal->dims();
}

Result<Sizes> SourceNode::Ints(size_t index) const {
  if (!Has(index)) return Sizes{};
  TARE_ASSIGN_OR_RETURN(const std::vector<Dim> dims, Dims(index));
  std::optional<Sizes> sizes = Evaluate(dims);
  if (!sizes) return NeedsSizes(fmt::format("its input '{}'", input(index).name), dims);
  return *std::move(sizes);
}

Result<int64_t> SourceNode::Int(size_t index) const {
  TARE_ASSIGN_OR_RETURN(const Sizes ints, Ints(index));
  if (ints.size() != 1) return WrongKind(*this, input(index), "one integer");
  return ints[0];
}

Result<Tensor> SourceNode::Emit(Op op, std::vector<Tensor> operands) const {
  TARE_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                        EmitAll(std::move(op), std::move(operands)));
  return outputs.front();
}

Result<std::vector<Tensor>> SourceNode::EmitAll(Op op, std::vector<Tensor> operands) const {
  for (const Dim* dim : StatedDims(op)) {
    if (!target->Knows(*dim)) return NeedsSizes("its new shape", {*dim});
  }
  const bool first_chooses = TraitsOf(op).RoleOf(0) != OperandRole::kData;
  TARE_RETURN_IF_ERROR(
      GiveIntegersOneType(*this, std::span(operands).subspan(first_chooses ? 1 : 0)));
  if (std::ranges::all_of(operands, &Tensor::is_fixed))
    return ComputeConstants(*this, op, operands);
  std::vector<ValueId> values;
  for (Tensor& operand : operands) {
    TARE_ASSIGN_OR_RETURN(operand, EmitNamedSizes(*this, operand));
    TARE_ASSIGN_OR_RETURN(values.emplace_back(), ToValue(operand, op, *target));
  }
  const auto rounded = PicksEntries(op) ? target->rounded.find(values[0]) : target->rounded.end();
  // The real numbers move with their codes.
  std::optional<std::pair<Tensor, AffineParams>> real;
  if (rounded != target->rounded.end()) {
    real = rounded->second;
    TARE_ASSIGN_OR_RETURN(real->first, EmitRounding(*this, real->first, real->second));
    TARE_ASSIGN_OR_RETURN(real->first, Emit(op, {real->first}));
  }
  const bool is_index = !HasWeights(op) && std::ranges::all_of(operands, [](const Tensor& operand) {
    return operand.literal || operand.is_index;
  });
  Graph& graph = target->graph;
  TARE_RETURN_IF_ERROR(graph.AddNode(name, std::move(op), values, output_name).status());
  graph.nodes.back().stays_float =
      stays_float && !is_index && MayStayFloat(graph, graph.nodes.back());
  std::vector<Tensor> results;
  for (const ValueId id : OutputsOf(graph.nodes.back())) {
    const Value& value = graph.values[id];
    results.push_back({.name = output_name,
                       .shape = value.shape,
                       .value = id,
                       .type = value.type,
                       .is_index = is_index || value.holds_integers(),
                       .from_sizes = JointSizes(operands)});
    target->Learn(id);
    if (real) target->rounded.emplace(id, *real);
  }
  return results;
}

Result<Tensor> SourceNode::Share(Result<std::vector<Tensor>> outputs) const {
  TARE_ASSIGN_OR_RETURN(target->shared_outputs, std::move(outputs));
  if (output_index < std::ssize(target->shared_outputs))
    return target->shared_outputs[output_index];
  return Unsupported(fmt::format("its output '{}' is not supported", output_name));
}

Result<Tensor> SourceNode::EmitReshape(const Tensor& x, const Shape& shape) const {
  if (x.shape == shape) return x;
  if (x.literal) {
    const std::optional<Sizes> sizes = Evaluate(shape);
    if (!sizes) return NeedsSizes("reshaping a constant", shape);
    TARE_RETURN_IF_ERROR(InferShape(Reshape{shape}, {&x.shape, 1}).status());
    TARE_RETURN_IF_ERROR(CheckedCount(*sizes, x.literal->floats() != nullptr).status());
    return Tensor::Of({*sizes, x.literal->elements}, x.name);
  }
  for (const Dim& dim : shape) {
    if (dim.factor() < 1) {
      return InvalidModel(
          fmt::format("its input {} does not fill {}", ToString(x.shape), ToString(shape)));
    }
  }
  if (!target->Knows(ElementCount(shape))) return EmitRegathered(*this, x, shape);
  return Emit(Reshape{shape}, {x});
}

Result<Tensor> SourceNode::EmitTranspose(const Tensor& x,
                                         const std::vector<int32_t>& permutation) const {
  TARE_RETURN_IF_ERROR(InferShape(Transpose{permutation}, {&x.shape, 1}).status());
  if (std::ranges::is_sorted(permutation)) return x;
  if (x.literal) return Tensor::Of(Transposed(*x.literal, permutation), x.name);
  return Emit(Transpose{permutation}, {x});
}

Status SourceNode::NeedsConstant(const Tensor& x) const {
  const std::string what = fmt::format("its input '{}'", x.name);
  return x.from_sizes.empty() ? Unsupported(what + " must be a constant")
                              : NeedsSizes(what, x.from_sizes);
}

Status SourceNode::NeedsSizes(std::string_view what, const Shape& dims) const {
  // A derived name spells out the inputs' names between signs and brackets.
  const std::string text = " " + ToString(dims) + " ";
  const auto mentions = [&](const std::string& word) {
    constexpr std::string_view kSigns = " [](),+-*/:";
    for (size_t at = text.find(word, 1); at != std::string::npos; at = text.find(word, at + 1)) {
      if (kSigns.find(text[at - 1]) != std::string::npos &&
          kSigns.find(text[at + word.size()]) != std::string::npos) {
        return true;
      }
    }
    return false;
  };
  std::set<std::string> flags;
  for (const Port& port : target->graph.inputs) {
    for (const Dim& dim : target->graph.values[port.value].shape) {
      if (dim.is_name() && mentions(dim.ToString())) flags.insert("--dim " + dim.ToString() + "=N");
    }
  }
  if (flags.empty())
    return Unsupported(fmt::format("{} needs fixed sizes, but has {}, which depends on the data",
                                   what, ToString(dims)));
  target->lacks_fixed_sizes = true;
  return Unsupported(fmt::format("{} needs fixed sizes, but has {}; pass {}", what, ToString(dims),
                                 fmt::join(flags, " ")));
}

Result<int32_t> ResolveAxis(int64_t axis, int32_t rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidModel(fmt::format("a tensor with {} axes has no axis {}", rank, axis));
  }
  return static_cast<int32_t>(axis < 0 ? axis + rank : axis);
}

Result<std::vector<int32_t>> ResolveAxes(const Sizes& axes, int32_t rank) {
  std::vector<int32_t> resolved;
  for (const int64_t axis : axes) {
    TARE_ASSIGN_OR_RETURN(resolved.emplace_back(), ResolveAxis(axis, rank));
  }
  std::ranges::sort(resolved);
  if (std::ranges::adjacent_find(resolved) != resolved.end()) {
    return InvalidModel(fmt::format("its axes {} repeat", axes));
  }
  return resolved;
}

std::vector<int32_t> MoveToEnd(int32_t axis, int32_t rank) {
  Permutation permutation = IdentityPermutation(rank);
  std::rotate(permutation.begin() + axis, permutation.begin() + axis + 1, permutation.end());
  return permutation;
}

}  // namespace tare::importing
