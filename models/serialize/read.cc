#include <optional>
#include <utility>

#include "models/serialize/serialize.h"
#include "sdk/format/integers.h"
#include "sdk/format/preprocessing.h"
#include "sdk/format/verify.h"

namespace tare {
namespace {

using format::AxisOf;
using format::BoundsOf;
using format::WindowOf;

template <typename T>
std::vector<T> Copy(std::span<const T> items) {
  return {items.begin(), items.end()};
}

template <typename T>
std::vector<T> Copy(const flatbuffers::Vector<T>* items) {
  return Copy(format::SpanOf(items));
}

struct OpReader {
  const Value& output;

  Op operator()(const schema::Conv& op) const {
    return Conv{{BoundsOf(op.bounds())}, WindowOf(*op.window()), op.groups()};
  }
  Op operator()(const schema::FullyConnected& op) const {
    FullyConnected read{{BoundsOf(op.bounds())}};
    if (const schema::Dynamic* rule = op.dynamic()) {
      read.dynamic = {static_cast<DynamicRule::Mode>(rule->mode()), rule->bits(), rule->is_signed(),
                      rule->reduce_range()};
    }
    return read;
  }
  Op operator()(const schema::ChannelAffine& op) const {
    return ChannelAffine{{BoundsOf(op.bounds())}};
  }
  Op operator()(const schema::Add& op) const { return Add{{BoundsOf(op.bounds())}}; }
  Op operator()(const schema::Subtract& op) const { return Subtract{{BoundsOf(op.bounds())}}; }
  Op operator()(const schema::Multiply& op) const { return Multiply{{BoundsOf(op.bounds())}}; }
  Op operator()(const schema::Lookup& op) const {
    std::vector<Term> terms;
    for (const schema::Term* term : *op.expression()) {
      terms.push_back(
          {static_cast<Function>(term->function()), term->a(), term->b(), term->constant()});
    }
    return Table{Expression::FromTerms(std::move(terms)).value()};
  }
  Op operator()(const schema::MaxPool& op) const { return MaxPool{WindowOf(*op.window())}; }
  Op operator()(const schema::AveragePool& op) const {
    return AveragePool{WindowOf(*op.window()), op.count_padding()};
  }
  Op operator()(const schema::Mean& op) const { return Mean{{Copy(op.axes()), op.keep_dims()}}; }
  Op operator()(const schema::Concat& op) const { return Concat{op.axis()}; }
  Op operator()(const schema::Pad& op) const {
    return Pad{Copy(op.before()), Copy(op.after()), op.value(), static_cast<PadMode>(op.mode())};
  }
  Op operator()(const schema::Reshape& /*op*/) const { return Reshape{output.shape}; }
  Op operator()(const schema::Transpose& op) const { return Transpose{Copy(op.permutation())}; }
  Op operator()(const schema::Softmax& /*op*/) const { return Softmax{}; }
  Op operator()(const schema::Convert& /*op*/) const { return Convert{}; }
  Op operator()(const schema::Minimum& op) const { return Minimum{{BoundsOf(op.bounds())}}; }
  Op operator()(const schema::Maximum& op) const { return Maximum{{BoundsOf(op.bounds())}}; }
  Op operator()(const schema::PRelu& op) const { return PRelu{{BoundsOf(op.bounds())}}; }
  Op operator()(const schema::Slice& op) const {
    Slice slice;
    for (const schema::SliceAxis* axis : *op.axes()) slice.axes.push_back(AxisOf(*axis));
    return slice;
  }
  Op operator()(const schema::ResizeNearest& op) const {
    return ResizeNearest{Resized(*op.sampling()), static_cast<NearestRule>(op.rule())};
  }
  Op operator()(const schema::ResizeBilinear& op) const {
    return ResizeBilinear{Resized(*op.sampling())};
  }
  Op operator()(const schema::ArgMax& op) const { return ArgMax{op.axis(), op.last()}; }
  Op operator()(const schema::Pairwise& op) const {
    return Pairwise{{BoundsOf(op.bounds())}, static_cast<Function>(op.function())};
  }
  Op operator()(const schema::MatMul& /*op*/) const { return MatMul{}; }
  Op operator()(const schema::Normalize& op) const { return Normalize{op.epsilon(), op.centers()}; }
  Op operator()(const schema::Gather& /*op*/) const { return Gather{}; }
  Op operator()(const schema::Embedding& /*op*/) const { return Embedding{}; }
  Op operator()(const schema::Positions& op) const { return Positions{{op.axis()}}; }
  Op operator()(const schema::AxisSize& op) const { return AxisSize{{op.axis()}}; }
  Op operator()(const schema::Reduce& op) const {
    return Reduce{{Copy(op.axes()), op.keep_dims()}, static_cast<ReduceFunction>(op.function())};
  }
  Op operator()(const schema::Cast& /*op*/) const { return Cast{output.type}; }
  Op operator()(const schema::IntegerArithmetic& op) const {
    return IntegerArithmetic{static_cast<IntegerFunction>(op.function())};
  }
  Op operator()(const schema::Compare& op) const {
    return Compare{static_cast<Function>(op.function())};
  }
  Op operator()(const schema::Select& /*op*/) const { return Select{}; }
  Op operator()(const schema::Scan& op) const {
    return Scan{op.axis(), op.exclusive(), op.reverse()};
  }

  ImageResize Resized(const schema::Sampling& sampling) const {
    return {output.shape[1], output.shape[2], AxisOf(sampling.rows()), AxisOf(sampling.columns())};
  }
};

// What a tensor cannot tell by itself: one scale may be an activation's or a single channel's, and
// a bias looks like any other integers.
enum class Role : uint8_t { kActivation, kWeights, kBiasOrTable };

Elements ReadElements(const schema::Model& model, const schema::Tensor& constant,
                      bool holds_integers) {
  if (holds_integers)
    return format::DecodeIntegers(format::ElementsOf<std::byte>(model, constant),
                                  format::TypeOf(constant));
  if (format::IsFloat(constant)) return Copy(format::ElementsOf<float>(model, constant));
  if (constant.type() == schema::ElementType::Int8) return format::CodesOf(model, constant);
  return Copy(format::ElementsOf<int32_t>(model, constant));
}

Value ReadValue(const schema::Model& model, const schema::Tensor& tensor, Role role) {
  const bool is_weights = role == Role::kWeights;
  Value value{tensor.name()->str(), Shape(tensor.shape()->begin(), tensor.shape()->end())};
  if (role == Role::kActivation && format::HoldsIntegers(tensor))
    value.type = format::TypeOf(tensor);
  if (tensor.named_axes() != nullptr) {
    for (const schema::NamedAxis* named : *tensor.named_axes()) {
      Dim& dim = value.shape[named->axis()];
      dim = dim * Dim::Named(model.dimensions()->Get(named->dimension())->name()->str());
    }
  }
  value.is_equalized = tensor.equalized();
  if (is_weights) value.channel_grids = format::ChannelGridsOf(tensor);
  if (format::SpanOf(tensor.scales()).size() == 1 && !is_weights) {
    value.grid = format::GridOf(tensor);
  }
  if (tensor.buffer()) {
    value.constant =
        std::make_shared<const Elements>(ReadElements(model, tensor, value.holds_integers()));
  }
  return value;
}

Port ReadPort(const schema::Port& stored) {
  Port port{stored.name()->str(), stored.tensor(), {}, stored.tolerance()};
  port.index_limit = stored.index_limit();
  port.magnitude_limit = stored.magnitude_limit();
  if (const schema::Preprocessing* steps = stored.preprocessing()) {
    port.preprocessing = format::PreprocessingOf(*steps);
  }
  return port;
}

SelfTest ReadSelfTest(const schema::SelfTest& stored) {
  SelfTest test{stored.seed(), {stored.digests()->begin(), stored.digests()->end()}};
  if (stored.output_samples() == nullptr) return test;
  for (const schema::Samples* samples : *stored.output_samples()) {
    test.output_samples.push_back(Copy(samples->values()));
  }
  return test;
}

Result<std::vector<Role>> FindRoles(const schema::Model& model) {
  std::vector<std::optional<Role>> found(model.tensors()->size());
  bool agree = true;
  const auto note = [&](uint32_t tensor, Role role) {
    // One tensor may serve in two roles only if it is read in the same way for both.
    const bool matters = format::HoldsIntegers(*model.tensors()->Get(tensor));
    agree = agree && (!matters || found[tensor].value_or(role) == role);
    if (found[tensor] != Role::kWeights) found[tensor] = role;
  };
  for (const schema::Node* node : *model.nodes()) {
    const format::Layer layer(model, *node);
    const bool has_table =
        node->op_type() == schema::Op::Lookup || node->op_type() == schema::Op::Softmax;
    for (uint32_t i = 0; i < layer.input_count(); ++i) {
      Role role = i == format::Layer::kWeights && !has_table ? Role::kWeights : Role::kBiasOrTable;
      if (i < layer.activation_inputs().size()) role = Role::kActivation;
      note(node->inputs()->Get(i), role);
    }
  }
  for (const schema::Port* output : *model.outputs()) note(output->tensor(), Role::kActivation);
  if (!agree)
    return InvalidModel(
        "a bias or a table is also read as integers; the file was written wrongly, so make it "
        "anew");
  std::vector<Role> roles;
  roles.reserve(found.size());
  for (const std::optional<Role>& role : found) roles.push_back(role.value_or(Role::kActivation));
  return roles;
}

// Version 1 kept them at the ends of names. The runtime has no use for them, so
// sdk/format/migration.h leaves them to this.
void MigrateOrigins(Graph& graph) {
  for (Value& value : graph.values) value.is_equalized = value.name.ends_with("/equalized");
  for (Node& node : graph.nodes) {
    const auto* table = As<Table>(node.op);
    if (table != nullptr && table->expression == Expression() && node.name.ends_with("/requantize"))
      node.origin = NodeOrigin::kPrivateCopy;
    if (As<ChannelAffine>(node.op) == nullptr) continue;
    if (node.name.ends_with("/smooth")) node.origin = NodeOrigin::kSmoothing;
    if (node.name.ends_with("/unsmooth")) node.origin = NodeOrigin::kUnsmoothing;
    if (node.name.ends_with("/gate_input")) node.origin = NodeOrigin::kGateInput;
  }
}

}  // namespace

Result<Graph> Deserialize(std::span<const std::byte> file) {
  TARE_ASSIGN_OR_RETURN(const format::VerifiedModel verified, format::Verify(file));
  const schema::Model* model = verified.root;
  Graph graph;
  TARE_ASSIGN_OR_RETURN(const std::vector<Role> roles, FindRoles(*model));
  for (const schema::Tensor* tensor : *model->tensors()) {
    graph.values.push_back(ReadValue(*model, *tensor, roles[graph.values.size()]));
  }
  for (const schema::Node* node : *model->nodes()) {
    Op op = format::Layer(*model, *node).Visit(OpReader{graph.values[node->output()]});
    graph.nodes.push_back({node->name()->str(), std::move(op), Copy(node->inputs()), node->output(),
                           node->fixed_order(), static_cast<NodeOrigin>(node->origin())});
  }
  for (const schema::Port* input : *model->inputs()) graph.inputs.push_back(ReadPort(*input));
  for (const schema::Port* output : *model->outputs()) graph.outputs.push_back(ReadPort(*output));
  for (const schema::Dimension* dimension : *model->dimensions()) {
    if (dimension->default_size() != 0) {
      graph.default_sizes[dimension->name()->str()] = dimension->default_size();
    }
  }
  for (const schema::Property* property : *model->metadata()) {
    graph.metadata[property->key()->str()] = property->value()->str();
  }
  if (model->self_test() != nullptr) graph.self_test = ReadSelfTest(*model->self_test());
  if (schema::GetModel(file.data())->header()->version() == 1) MigrateOrigins(graph);
  return graph;
}

}  // namespace tare
