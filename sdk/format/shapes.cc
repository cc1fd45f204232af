#include "sdk/format/shapes.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "sdk/arith/limits.h"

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

// A key-value cache starts empty. These operators bring it to its Concat.
bool TakesEmptyInputs(const Layer& layer) {
  return layer.Visit([]<typename Op>(const Op& /*op*/) {
    return Broadcasting<Op> ||
           AnyOf<Op, schema::Concat, schema::Reshape, schema::Transpose, schema::Convert,
                 schema::Cast, schema::Lookup, schema::Positions, schema::AxisSize>;
  });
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

struct OutputShape {
  std::vector<Sizes> inputs;
  Sizes declared;
  bool is_quantized = false;

  const Sizes& x() const { return inputs[0]; }
  const Sizes& weights() const { return inputs[Layer::kWeights]; }

  Status Misfit() const {
    std::string shapes;
    for (const Sizes& input : inputs) shapes += (shapes.empty() ? "" : ", ") + ToString(input);
    return InvalidArgument("it cannot take inputs of shape " + shapes);
  }

  Result<Sizes> Slide(const Window2d& window) const {
    if (x().size() != 4) return Misfit();
    return Sizes{x()[0], Capped(window.height.OutputSize(static_cast<int64_t>(x()[1]))),
                 Capped(window.width.OutputSize(static_cast<int64_t>(x()[2]))), x()[3]};
  }

  Result<Sizes> Pool(const Window2d& window, bool needs_a_value) const {
    TARE_ASSIGN_OR_RETURN(Sizes output, Slide(window));
    if (needs_a_value && (window.height.HasEmptyWindow(static_cast<int64_t>(x()[1])) ||
                          window.width.HasEmptyWindow(static_cast<int64_t>(x()[2])))) {
      return InvalidArgument("on an input of shape " + ToString(x()) +
                             ", a window holds only padding");
    }
    return output;
  }

  Result<Sizes> MapChannels(Sizes sizes, size_t channels) const {
    if (sizes.empty() || sizes.back() != channels) return Misfit();
    sizes.back() = weights()[0];
    return sizes;
  }

  // Of all but so many last axes, which are left at 1.
  Result<Sizes> Broadcast(size_t left_out = 0) const {
    Sizes output(std::ranges::max(inputs, {}, &Sizes::size).size(), 1);
    for (const Sizes& input : inputs) {
      if (input.size() < left_out) return Misfit();
      for (size_t axis = 0; axis + left_out < input.size(); ++axis) {
        size_t& joint = output[output.size() - input.size() + axis];
        if (joint == 1) joint = input[axis];
        if (input[axis] != 1 && input[axis] != joint) return Misfit();
      }
    }
    return output;
  }

  Result<Sizes> Gathered() const {
    const Sizes& data = inputs[1];
    if (data.empty()) return Misfit();
    Sizes output = x();
    for (const size_t size : std::span(data).subspan(1)) output.push_back(size);
    return output;
  }

  Result<size_t> SizeAlong(int32_t stated_axis) const {
    const auto axis = static_cast<size_t>(stated_axis);
    if (axis >= x().size()) return Misfit();
    return x()[axis];
  }

  Result<Sizes> Resized() const {
    if (x().size() != 4 || declared.size() != 4) return Misfit();
    return Sizes{x()[0], declared[1], declared[2], x()[3]};
  }

  Result<Sizes> operator()(const schema::Conv& op) const {
    TARE_ASSIGN_OR_RETURN(Sizes output, Slide(WindowOf(*op.window())));
    return MapChannels(std::move(output), weights()[3] * static_cast<size_t>(op.groups()));
  }
  Result<Sizes> operator()(const schema::FullyConnected& /*op*/) const {
    return MapChannels(x(), weights()[1]);
  }
  Result<Sizes> operator()(const schema::ChannelAffine& /*op*/) const {
    return MapChannels(x(), weights()[0]);
  }
  Result<Sizes> operator()(const Broadcasting auto& /*op*/) const { return Broadcast(); }
  Result<Sizes> operator()(const schema::Lookup& /*op*/) const { return x(); }
  Result<Sizes> operator()(const schema::MaxPool& op) const {
    return Pool(WindowOf(*op.window()), /*needs_a_value=*/true);
  }
  Result<Sizes> operator()(const schema::AveragePool& op) const {
    return Pool(WindowOf(*op.window()), /*needs_a_value=*/!op.count_padding());
  }
  template <AnyOf<schema::Mean, schema::Reduce> Op>
  Result<Sizes> operator()(const Op& op) const {
    auto axes = SpanOf(op.axes());
    if (axes.empty()) return Misfit();
    Sizes output;
    for (size_t axis = 0; axis < x().size(); ++axis) {
      const bool reduced = !axes.empty() && std::cmp_equal(axes.front(), axis);
      if (reduced) axes = axes.subspan(1);
      if (!reduced || op.keep_dims()) output.push_back(reduced ? 1 : x()[axis]);
    }
    const bool sums_in_int32 = std::same_as<Op, schema::Mean> || is_quantized;
    if (!axes.empty() ||
        (sums_in_int32 && std::cmp_greater(Product(x()) / Product(output), kMaxMeanCount))) {
      return Misfit();
    }
    return output;
  }
  Result<Sizes> operator()(const schema::Concat& op) const {
    const auto axis = static_cast<size_t>(op.axis());
    if (axis >= x().size()) return Misfit();
    Sizes output = x();
    size_t joined = 0;
    for (const Sizes& input : inputs) {
      if (input.size() != output.size()) return Misfit();
      output[axis] = input[axis];
      if (input != output) return Misfit();
      joined = Capped(uint64_t{joined} + input[axis]);
    }
    output[axis] = joined;
    return output;
  }
  Result<Sizes> operator()(const schema::Pad& op) const {
    Sizes output = x();
    for (const auto padding : {SpanOf(op.before()), SpanOf(op.after())}) {
      if (padding.size() != output.size() || output.empty() || std::ranges::min(padding) < 0) {
        return Misfit();
      }
      for (size_t axis = 0; axis < output.size(); ++axis) {
        output[axis] = Capped(uint64_t{output[axis]} + padding[axis]);
      }
    }
    return output;
  }
  Result<Sizes> operator()(const schema::Reshape& /*op*/) const {
    if (Product(declared) != Product(x())) return Misfit();
    return declared;
  }
  Result<Sizes> operator()(const schema::Transpose& op) const {
    const auto permutation = SpanOf(op.permutation());
    if (permutation.size() != x().size() || x().empty()) return Misfit();
    Sizes output;
    for (const int32_t axis : permutation) {
      if (static_cast<size_t>(axis) >= x().size() || std::ranges::count(permutation, axis) != 1) {
        return Misfit();
      }
      output.push_back(x()[axis]);
    }
    return output;
  }
  Result<Sizes> operator()(const AnyOf<schema::Softmax, schema::Normalize> auto& /*op*/) const {
    if (x().empty()) return Misfit();
    return x();
  }
  Result<Sizes> operator()(const AnyOf<schema::Convert, schema::Cast> auto& /*op*/) const {
    return x();
  }

  Result<Sizes> operator()(const schema::Scan& op) const {
    TARE_RETURN_IF_ERROR(SizeAlong(op.axis()).status());
    return x();
  }
  Result<Sizes> operator()(const schema::Slice& op) const {
    if (op.axes()->size() != x().size() || x().empty()) return Misfit();
    Sizes output = x();
    for (uint32_t axis = 0; axis < output.size(); ++axis) {
      output[axis] = Capped(AxisOf(*op.axes()->Get(axis)).Count(static_cast<int64_t>(x()[axis])));
    }
    return output;
  }
  Result<Sizes> operator()(const Resizing auto& /*op*/) const { return Resized(); }
  Result<Sizes> operator()(const schema::ArgMax& op) const {
    TARE_RETURN_IF_ERROR(SizeAlong(op.axis()).status());
    Sizes output = x();
    output[op.axis()] = 1;
    return output;
  }
  Result<Sizes> operator()(const schema::Positions& op) const {
    TARE_ASSIGN_OR_RETURN(const size_t size, SizeAlong(op.axis()));
    return Sizes{size};
  }
  Result<Sizes> operator()(const schema::AxisSize& op) const {
    TARE_RETURN_IF_ERROR(SizeAlong(op.axis()).status());
    return Sizes();
  }
  Result<Sizes> operator()(const schema::MatMul& /*op*/) const {
    TARE_ASSIGN_OR_RETURN(Sizes output, Broadcast(/*left_out=*/2));
    if (x().back() != inputs[1].rbegin()[1]) return Misfit();
    output.rbegin()[1] = x().rbegin()[1];
    output.back() = inputs[1].back();
    return output;
  }
  Result<Sizes> operator()(const schema::Gather& /*op*/) const { return Gathered(); }
  Result<Sizes> operator()(const schema::Embedding& /*op*/) const { return Gathered(); }
};

}  // namespace

std::vector<size_t> DefaultDimensionSizes(const schema::Model& model) {
  std::vector<size_t> sizes;
  for (const schema::Dimension* dimension : *model.dimensions()) {
    sizes.push_back(static_cast<size_t>(dimension->default_size()));
  }
  return sizes;
}

Result<std::vector<Sizes>> ResolveShapes(const schema::Model& model,
                                         std::vector<size_t> dimension_sizes) {
  std::vector<Sizes> shapes;
  for (const schema::Tensor* tensor : *model.tensors()) {
    shapes.push_back(Declared(*tensor, dimension_sizes));
  }
  for (const schema::Port* input : *model.inputs()) {
    TARE_RETURN_IF_ERROR(At("input '" + input->name()->str() + "'",
                            CheckSize(shapes[input->tensor()], /*may_be_empty=*/true)));
  }
  for (const schema::Node* node : *model.nodes()) {
    const Layer layer(model, *node);
    OutputShape rule{.declared = Declared(layer.output(), dimension_sizes),
                     .is_quantized = HasScales(layer.output())};
    for (const uint32_t input : *node->inputs()) rule.inputs.push_back(shapes[input]);
    const bool reads_empty = std::ranges::any_of(rule.inputs, IsEmpty);
    if (reads_empty && !TakesEmptyInputs(layer)) return At(layer.Where(), rule.Misfit());
    Sizes& output = shapes[node->output()];
    TARE_ASSIGN_OR_RETURN(output, At(layer.Where(), layer.Visit(rule)));
    Status status = Unify(model, layer.output(), output, dimension_sizes);
    if (status.ok()) status = CheckSize(output, reads_empty);
    TARE_RETURN_IF_ERROR(At(layer.Where(), status));
  }
  return shapes;
}

}  // namespace tare::format
