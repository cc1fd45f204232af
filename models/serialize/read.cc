#include <optional>
#include <utility>

#include "models/serialize/serialize.h"
#include "sdk/format/attributes.h"
#include "sdk/format/integers.h"
#include "sdk/format/preprocessing.h"
#include "sdk/format/verify.h"

namespace tare {
namespace {

template <typename T>
std::vector<T> Copy(std::span<const T> items) {
  return {items.begin(), items.end()};
}

template <typename T>
std::vector<T> Copy(const flatbuffers::Vector<T>* items) {
  return Copy(format::SpanOf(items));
}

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
  if (constant.type() == schema::ElementType::Int16) {
    const std::span codes = format::ElementsOf<int16_t>(model, constant);
    return std::vector<int32_t>(codes.begin(), codes.end());
  }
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
  value.block_size = tensor.block_size();
  if (value.block_size > 0)
    value.blocks = std::make_shared<const std::vector<uint8_t>>(Copy(tensor.blocks()));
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
  port.only_value = stored.only_value();
  if (const schema::Preprocessing* steps = stored.preprocessing()) {
    port.preprocessing = format::PreprocessingOf(*steps);
  }
  if (const schema::Framing* framing = stored.framing()) {
    port.framing = {framing->sample_rate(), framing->frame(), framing->hop(),
                    framing->full_scale()};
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
    for (uint32_t i = 0; i < layer.input_count(); ++i) {
      Role role =
          layer.traits().RoleOf(i) == OperandRole::kWeights ? Role::kWeights : Role::kBiasOrTable;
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
    const auto* table = As<LookupTable>(node.op);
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
  Graph graph{.purpose = format::IsSimulateOnly(*model) ? Purpose::kSimulation : Purpose::kDevice};
  TARE_ASSIGN_OR_RETURN(const std::vector<Role> roles, FindRoles(*model));
  for (const schema::Tensor* tensor : *model->tensors()) {
    graph.values.push_back(ReadValue(*model, *tensor, roles[graph.values.size()]));
  }
  for (const schema::Node* node : *model->nodes()) {
    const Value& output = graph.values[node->output()];
    Op op = format::Layer(*model, *node).Visit([&](const auto& table) -> Op {
      return format::ReadOp(table, output.shape, output.type);
    });
    graph.nodes.push_back({node->name()->str(), std::move(op), Copy(node->inputs()), node->output(),
                           node->stays_float(), static_cast<NodeOrigin>(node->origin()),
                           Copy(node->more_outputs())});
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
  for (const schema::State& state : format::StatesOf(*model))
    graph.states.push_back({state.input(), state.output()});
  if (model->self_test() != nullptr) graph.self_test = ReadSelfTest(*model->self_test());
  if (schema::GetModel(file.data())->header()->version() == 1) MigrateOrigins(graph);
  return graph;
}

}  // namespace tare
