#include "sdk/format/shapes.h"

#include <algorithm>
#include <span>
#include <string>

#include "sdk/arith/limits.h"
#include "sdk/format/attributes.h"
#include "sdk/format/checked_size.h"

namespace tare::format {
namespace {

// Anything past the limit counts as just past it, so nothing wraps around.
size_t Capped(uint64_t size) {
  return static_cast<size_t>(std::min<uint64_t>(size, kMaxElements + 1));
}

// An axis is 0 while one of its dimensions has no size.
Sizes Declared(const schema::Tensor& tensor, std::span<const size_t> dimensions) {
  Sizes sizes(tensor.shape()->begin(), tensor.shape()->end());
  if (tensor.named_axes() == nullptr) return sizes;
  for (const schema::NamedAxis* named : *tensor.named_axes()) {
    size_t& size = sizes[named->axis()];
    size = Capped(uint64_t{size} * Capped(dimensions[named->dimension()]));
  }
  return sizes;
}

bool IsEmpty(const Sizes& sizes) { return std::ranges::count(sizes, 0) > 0; }

Status CheckSize(const Sizes& sizes, bool may_be_empty) {
  if (IsEmpty(sizes) && !may_be_empty)
    return InvalidArgument("its shape would be " + ToString(sizes) + ", which is empty");
  // An empty axis counts as 1, or it would hide another that was capped.
  size_t count = 1;
  for (const size_t size : sizes) count = Capped(uint64_t{count} * std::max<size_t>(size, 1));
  if (count > kMaxElements) return InvalidArgument("it would have 2^31 elements or more");
  return {};
}

// Learns derived dimensions from `actual`, and checks the others against it.
Status Unify(const schema::Model& model, const schema::Tensor& tensor, const Sizes& actual,
             std::span<size_t> dimensions) {
  if (tensor.named_axes() != nullptr && actual.size() == tensor.shape()->size()) {
    for (const schema::NamedAxis* named : *tensor.named_axes()) {
      size_t& size = dimensions[named->dimension()];
      if (size == 0 && IsDerived(model, named->dimension())) size = actual[named->axis()];
    }
  }
  const Sizes declared = Declared(tensor, dimensions);
  if (declared == actual) return {};
  return InvalidArgument("its output would be " + ToString(actual) + ", but the model needs " +
                         ToString(declared));
}

using CheckedShape = BasicShape<CheckedSize>;

CheckedShape Checked(const Sizes& sizes) {
  CheckedShape shape;
  for (const size_t size : sizes) shape.emplace_back(static_cast<int64_t>(size));
  return shape;
}

Result<CheckedShape> ApplyRule(const Layer& layer, InputShapes<CheckedSize> inputs,
                               const CheckedShape& declared) {
  const ElementType type = TypeOf(layer.output());
  const bool is_quantized = HasScales(layer.output());
  return layer.Visit([&](const auto& table) {
    const auto op = ReadOp(table, declared, type);
    Result<CheckedShape> output = op.OutputShape(inputs);
    if constexpr (requires { op.CheckCounts(0, 0, false); }) {
      if (!output.ok() || ElementCount(*output) == 0 || ElementCount(inputs[0]) == 0) return output;
      const Status status = op.CheckCounts(ElementCount(inputs[0]).factor(),
                                           ElementCount(*output).factor(), is_quantized);
      if (!status.ok()) output = status;
    }
    return output;
  });
}

// Only the sizes are at fault, if the model has loaded.
Status Refusal(const Layer& layer, const Status& status) {
  return status.ok() ? status : At(layer.Where(), InvalidArgument(status.message()));
}

}  // namespace

std::optional<float> ResultOfNothing(const Layer& layer) {
  return layer.Visit([]<typename Table>(const Table& table) -> std::optional<float> {
    using Op = OpFor<Table, CheckedSize>;
    if constexpr (requires(Op op) { op.ResultOfNothing(); })
      return ReadAs<Op>(table).ResultOfNothing();
    return std::nullopt;
  });
}

ShapeResolver::ShapeResolver(const schema::Model& model, std::vector<size_t> dimension_sizes)
    : model_(&model), dimensions_(std::move(dimension_sizes)) {
  for (const schema::Tensor* tensor : *model.tensors())
    shapes_.push_back(Declared(*tensor, dimensions_));
}

Result<Sizes> ShapeResolver::Infer(const Layer& layer) const {
  std::vector<CheckedShape> inputs;
  const Sizes* empty = nullptr;
  for (const uint32_t input : *layer.node().inputs()) {
    inputs.push_back(Checked(shapes_[input]));
    if (IsEmpty(shapes_[input])) empty = &shapes_[input];
  }
  const Result<CheckedShape> found =
      ApplyRule(layer, inputs, Checked(Declared(layer.output(), dimensions_)));
  Sizes output;
  if (found.ok()) {
    for (const CheckedSize size : *found) output.push_back(Capped(size.factor()));
  }
  const bool may_idle = has_counted_ || layer.traits().Counts();
  const bool is_idle =
      may_idle && (IsEmpty(output) || (empty != nullptr && ResultOfNothing(layer)));
  if (empty != nullptr && !is_idle && !layer.traits().TakesEmptyInputs())
    return Refusal(layer, Misfit({"it cannot take an empty input of shape ", *empty}));
  TARE_RETURN_IF_ERROR(Refusal(
      layer, found.ok() ? CheckSize(output, may_idle || empty != nullptr) : found.status()));
  return output;
}

Status ShapeResolver::Accept(const Layer& layer, const Sizes& output) {
  has_counted_ = has_counted_ || layer.traits().Counts();
  const auto accept = [&](uint32_t tensor) {
    shapes_[tensor] = output;
    return Refusal(layer, Unify(*model_, layer.tensor(tensor), output, dimensions_));
  };
  for (const uint32_t tensor : layer.more_outputs()) TARE_RETURN_IF_ERROR(accept(tensor));
  return accept(layer.node().output());
}

Status ShapeResolver::Resolve(const Layer& layer) {
  TARE_ASSIGN_OR_RETURN(const Sizes output, Infer(layer));
  return Accept(layer, output);
}

std::vector<size_t> DefaultDimensionSizes(const schema::Model& model) {
  std::vector<size_t> sizes;
  for (const schema::Dimension* dimension : *model.dimensions()) {
    sizes.push_back(static_cast<size_t>(dimension->default_size()));
  }
  return sizes;
}

Result<std::vector<Sizes>> ResolveShapes(const schema::Model& model,
                                         std::vector<size_t> dimension_sizes) {
  ShapeResolver resolver(model, std::move(dimension_sizes));
  for (const schema::Port* input : *model.inputs()) {
    TARE_RETURN_IF_ERROR(At("input '" + input->name()->str() + "'",
                            CheckSize(resolver.shapes()[input->tensor()], /*may_be_empty=*/true)));
  }
  for (const schema::Node* node : *model.nodes())
    TARE_RETURN_IF_ERROR(resolver.Resolve({model, *node}));
  for (const schema::State& state : StatesOf(model)) {
    const schema::Port& port = *model.inputs()->Get(state.input());
    const Sizes& input = resolver.shapes()[port.tensor()];
    const Sizes& output = resolver.shapes()[model.outputs()->Get(state.output())->tensor()];
    if (input != output)
      return Misfit(
          {"state '", port.name()->c_str(), "' is ", input, ", but a run would make it ", output},
          StatusCode::kInvalidArgument);
  }
  return std::move(resolver).shapes();
}

}  // namespace tare::format
