#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "models/serialize/serialize.h"
#include "sdk/format/checksum.h"
#include "sdk/format/reader.h"

namespace tare {
namespace {

using flatbuffers::Offset;

schema::WindowAxis Stored(const WindowAxis& axis) {
  return {axis.size, axis.stride, axis.dilation, axis.pad_before, axis.pad_after};
}

// Builds each operator's own table.
class OpWriter {
 public:
  using Written = std::pair<schema::Op, Offset<void>>;

  explicit OpWriter(flatbuffers::FlatBufferBuilder& builder) : builder_(builder) {}

  Written operator()(const Conv& op) {
    return Tag(schema::CreateConv(builder_, Hold(op.window), op.groups, Hold(op.bounds)));
  }
  Written operator()(const FullyConnected& op) {
    return Tag(schema::CreateFullyConnected(builder_, Hold(op.bounds)));
  }
  Written operator()(const ChannelAffine& op) {
    return Tag(schema::CreateChannelAffine(builder_, Hold(op.bounds)));
  }
  Written operator()(const Add& op) { return Tag(schema::CreateAdd(builder_, Hold(op.bounds))); }
  Written operator()(const Subtract& op) {
    return Tag(schema::CreateSubtract(builder_, Hold(op.bounds)));
  }
  Written operator()(const Multiply& op) {
    return Tag(schema::CreateMultiply(builder_, Hold(op.bounds)));
  }
  Written operator()(const Table& op) {
    std::vector<schema::Term> terms;
    for (const Term& term : op.expression.terms()) {
      terms.emplace_back(static_cast<uint8_t>(term.function), term.a, term.b, term.constant);
    }
    return Tag(schema::CreateLookupDirect(builder_, &terms));
  }
  Written operator()(const MaxPool& op) {
    return Tag(schema::CreateMaxPool(builder_, Hold(op.window)));
  }
  Written operator()(const AveragePool& op) {
    return Tag(schema::CreateAveragePool(builder_, Hold(op.window), op.count_padding));
  }
  Written operator()(const Mean& op) {
    return Tag(schema::CreateMeanDirect(builder_, &op.axes, op.keep_dims));
  }
  Written operator()(const Concat& op) { return Tag(schema::CreateConcat(builder_, op.axis)); }
  Written operator()(const Pad& op) {
    return Tag(schema::CreatePadDirect(builder_, &op.before, &op.after, op.value));
  }
  Written operator()(const Reshape& /*op*/) { return Tag(schema::CreateReshape(builder_)); }
  Written operator()(const Transpose& op) {
    return Tag(schema::CreateTransposeDirect(builder_, &op.permutation));
  }
  Written operator()(const Softmax& /*op*/) { return Tag(schema::CreateSoftmax(builder_)); }

 private:
  template <typename StoredOp>
  static Written Tag(Offset<StoredOp> op) {
    return {schema::OpTraits<StoredOp>::enum_value, op.Union()};
  }

  // The builder takes structs by address.
  const schema::Window* Hold(const Window2d& window) {
    window_ = {Stored(window.height), Stored(window.width)};
    return &window_;
  }
  const schema::Bounds* Hold(const Bounds& bounds) {
    bounds_ = {bounds.min, bounds.max};
    return bounds == Bounds{} ? nullptr : &bounds_;
  }

  flatbuffers::FlatBufferBuilder& builder_;
  schema::Window window_;
  schema::Bounds bounds_;
};

std::string_view BytesOf(const Elements& elements) {
  return std::visit(
      [](const auto& held) {
        return std::string_view(reinterpret_cast<const char*>(held.data()),
                                held.size() * sizeof(held[0]));
      },
      elements);
}

class ModelWriter {
 public:
  explicit ModelWriter(const Graph& graph) : graph_(graph) {}

  std::vector<std::byte> Write() {
    // A FlatBuffer is built from its end: this puts the constants last.
    for (const Value& value : graph_.values) {
      if (value.constant) AddBuffer(BytesOf(*value.constant));
    }
    const auto tensors = WriteAll(graph_.values);
    const auto nodes = WriteAll(graph_.nodes);
    const auto inputs = WriteAll(graph_.inputs);
    const auto outputs = WriteAll(graph_.outputs);
    std::vector<Offset<schema::Property>> metadata;
    for (const auto& [key, text] : graph_.metadata) {
      const auto stored_key = builder_.CreateString(key);
      metadata.push_back(schema::CreateProperty(builder_, stored_key, builder_.CreateString(text)));
    }
    Offset<schema::SelfTest> self_test;
    if (const auto& test = graph_.self_test) {
      self_test = schema::CreateSelfTestDirect(builder_, test->seed, &test->digests);
    }
    const schema::Header header(/*_checksum=*/0, format::kVersion);
    schema::FinishModelBuffer(
        builder_, schema::CreateModelDirect(builder_, &header, &dimensions_, &tensors, &nodes,
                                            &inputs, &outputs, &metadata, &buffers_, self_test));

    const auto built = std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
    std::vector<std::byte> file(built.begin(), built.end());
    format::Seal(file);
    return file;
  }

 private:
  void AddBuffer(std::string_view bytes) {
    if (!buffer_indices_.emplace(bytes, buffers_.size()).second) return;
    builder_.ForceVectorAlignment(bytes.size(), 1, format::kBufferAlignment);
    buffers_.push_back(schema::CreateBuffer(
        builder_,
        builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size())));
  }

  uint32_t DimensionIndex(const std::string& name) {
    const auto [entry, added] = dimension_indices_.emplace(name, dimensions_.size());
    if (added) {
      const int64_t size = Dim::Named(name).Evaluate(graph_.default_sizes).value_or(0);
      dimensions_.push_back(schema::CreateDimension(builder_, builder_.CreateString(name),
                                                    static_cast<int32_t>(size)));
    }
    return entry->second;
  }

  Offset<schema::Tensor> Write(const Value& value) {
    std::vector<int32_t> shape;
    std::vector<schema::NamedAxis> named_axes;
    for (const Dim& dim : value.shape) {
      for (const std::string& name : dim.names()) {
        named_axes.emplace_back(shape.size(), DimensionIndex(name));
      }
      shape.push_back(static_cast<int32_t>(std::min<int64_t>(dim.factor(), INT32_MAX)));
    }
    const std::vector<float> scales =
        value.grid ? std::vector{value.grid->scale} : value.channel_scales;
    const bool wide =
        value.constant && std::holds_alternative<std::vector<int32_t>>(*value.constant);
    flatbuffers::Optional<uint32_t> buffer;
    if (value.constant) buffer = buffer_indices_.at(BytesOf(*value.constant));
    return schema::CreateTensorDirect(
        builder_, value.name.c_str(), wide ? schema::ElementType::Int32 : schema::ElementType::Int8,
        wide ? 32 : 8, &shape, named_axes.empty() ? nullptr : &named_axes,
        scales.empty() ? nullptr : &scales, value.grid ? value.grid->zero_point : 0, buffer);
  }

  Offset<schema::Node> Write(const Node& node) {
    const auto [type, op] = std::visit(OpWriter(builder_), node.op);
    return schema::CreateNodeDirect(builder_, node.name.c_str(), type, op, &node.inputs,
                                    node.output);
  }

  Offset<schema::Port> Write(const Port& port) {
    Offset<schema::Preprocessing> preprocessing;
    if (const auto& steps = port.preprocessing) {
      const std::vector mean(steps->mean.begin(), steps->mean.end());
      const std::vector deviation(steps->deviation.begin(), steps->deviation.end());
      preprocessing = schema::CreatePreprocessingDirect(
          builder_, static_cast<schema::Fit>(steps->fit), steps->resize,
          static_cast<schema::Interpolation>(steps->interpolation), steps->pad_value, steps->bgr,
          steps->channels_first, steps->divisor, &mean, &deviation);
    }
    return schema::CreatePortDirect(builder_, port.name.c_str(), port.value, preprocessing);
  }

  template <typename Item>
  auto WriteAll(const std::vector<Item>& items) -> std::vector<decltype(Write(items[0]))> {
    std::vector<decltype(Write(items[0]))> written;
    written.reserve(items.size());
    for (const Item& item : items) written.push_back(Write(item));
    return written;
  }

  const Graph& graph_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<schema::Buffer>> buffers_;
  std::unordered_map<std::string_view, uint32_t> buffer_indices_;
  std::vector<Offset<schema::Dimension>> dimensions_;
  std::map<std::string, uint32_t> dimension_indices_;
};

}  // namespace

Result<std::vector<std::byte>> Serialize(const Graph& graph) {
  size_t constant_bytes = 0;
  for (const Value& value : graph.values) {
    if (!value.constant) continue;
    if (std::holds_alternative<std::vector<float>>(*value.constant)) {
      return Internal("constant '" + value.name + "' is not frozen");
    }
    constant_bytes += BytesOf(*value.constant).size();
  }
  // FlatBuffers stops at 2 GiB; the rest is for the graph.
  if (constant_bytes > 2'000'000'000) {
    return Unsupported("the integer weights exceed 2 GB, the most that a .tare file holds");
  }
  return ModelWriter(graph).Write();
}

}  // namespace tare
