#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "models/quant/precision.h"
#include "models/serialize/serialize.h"
#include "models/serialize/write_attributes.h"
#include "sdk/format/checksum.h"
#include "sdk/format/integers.h"
#include "sdk/format/packing.h"
#include "sdk/format/reader.h"

namespace tare {
namespace {

using flatbuffers::Offset;

template <typename T>
std::string_view AsBytes(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

std::string_view AsBytes(const Elements& elements) {
  return std::visit([]<typename T>(const std::vector<T>& held) { return AsBytes<T>(held); },
                    elements);
}

template <typename T>
bool Holds(const Value& value) {
  return value.constant && std::holds_alternative<std::vector<T>>(*value.constant);
}

template <typename T>
const std::vector<T>* UnlessEmpty(const std::vector<T>& items) {
  return items.empty() ? nullptr : &items;
}

// The file has a width in place of limits, and packs codes to it.
Status CheckFitsItsWidth(const Value& value) {
  const AffineParams* grid = AnyGridOf(value);
  if (grid == nullptr) return {};
  AffineParams full = FullGrid(std::clamp(BitsOf(*grid), kFewestBits, kMostBits));
  if (!value.grid && full.max == INT8_MAX && grid->min == -INT8_MAX) full.min = grid->min;
  if (grid->min != full.min || grid->max != full.max) {
    return Internal("its limits are not those of a width");
  }
  if (!Holds<int8_t>(value) || full.max >= INT8_MAX) return {};
  const auto fits = [&](int8_t code) { return code >= full.min && code <= full.max; };
  return std::ranges::all_of(value.elements<int8_t>(), fits)
             ? Status()
             : Internal("a code is too wide for it");
}

class ModelWriter {
 public:
  ModelWriter(const Graph& graph, size_t room)
      : graph_(graph), simulate_only_(IsSimulateOnly(graph)), room_(room) {}

  std::vector<std::byte> Write() {
    // A FlatBuffer is built from its end: this puts the constants last.
    for (const Value& value : graph_.values) {
      if (value.constant) value_buffers_[&value] = AddBuffer(StoredBytes(value));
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
    const auto self_test = graph_.self_test ? Write(*graph_.self_test) : Offset<schema::SelfTest>();
    std::vector<schema::State> states;
    for (const auto& [input, output] : graph_.states) states.emplace_back(input, output);
    const schema::Header header(/*_checksum=*/0, format::kVersion);
    schema::FinishModelBuffer(
        builder_,
        schema::CreateModelDirect(builder_, &header, &dimensions_, &tensors, &nodes, &inputs,
                                  &outputs, &metadata, &buffers_, self_test, UnlessEmpty(states)));

    const auto built = std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
    std::vector<std::byte> file(built.begin(), built.end());
    AppendOutsideBuffers(file);
    format::Seal(file);
    return file;
  }

 private:
  // Their offsets are known only now.
  void AppendOutsideBuffers(std::vector<std::byte>& file) const {
    const auto aligned = [](size_t size) {
      return (size + format::kBufferAlignment - 1) / format::kBufferAlignment *
             format::kBufferAlignment;
    };
    const auto position = [&](const void* inside) {
      return static_cast<size_t>(static_cast<const std::byte*>(inside) - file.data());
    };
    size_t total = file.size();
    for (const auto& [index, bytes] : outside_) total = aligned(total) + bytes.size();
    file.reserve(total);
    const schema::Model& model = *schema::GetModel(file.data());
    for (const auto& [index, bytes] : outside_) {
      file.resize(aligned(file.size()));
      auto* buffer =
          reinterpret_cast<flatbuffers::Table*>(&file[position(model.buffers()->Get(index))]);
      buffer->SetField<uint64_t>(schema::Buffer::VT_OFFSET, file.size() - position(model.header()));
      const auto elements = std::as_bytes(std::span(bytes));
      file.insert(file.end(), elements.begin(), elements.end());
    }
  }

  std::string_view StoredBytes(const Value& constant) {
    if (constant.holds_integers()) {
      return AsBytes(encoded_.emplace_back(
          format::EncodeIntegers(constant.elements<int64_t>(), constant.type)));
    }
    if (TypeOf(constant) == ElementType::kInt16) {
      const std::span codes = constant.elements<int32_t>();
      return AsBytes(encoded_.emplace_back(format::EncodeIntegers(
          std::vector<int64_t>(codes.begin(), codes.end()), ElementType::kInt16)));
    }
    const AffineParams* grid = AnyGridOf(constant);
    if (!Holds<int8_t>(constant) || grid == nullptr || BitsOf(*grid) >= kDeviceBits) {
      return AsBytes(*constant.constant);
    }
    return AsBytes(
        packed_.emplace_back(format::PackCodes(constant.elements<int8_t>(), BitsOf(*grid))));
  }

  uint32_t AddBuffer(std::string_view bytes) {
    const auto [entry, added] = buffer_indices_.emplace(bytes, buffers_.size());
    if (!added) return entry->second;
    if (builder_.GetSize() + bytes.size() > room_) {
      outside_.emplace(entry->second, bytes);
      // Not the default, which would leave the field out.
      buffers_.push_back(schema::CreateBuffer(builder_, /*data=*/0, /*offset=*/1, bytes.size()));
      return entry->second;
    }
    // ForceVectorAlignment asserts that it is at most 32.
    builder_.PreAlign(bytes.size(), format::kBufferAlignment);
    buffers_.push_back(schema::CreateBuffer(
        builder_,
        builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size())));
    return entry->second;
  }

  ElementType TypeOf(const Value& value) const {
    if (value.holds_integers()) return value.type;
    if (value.grid && !IsInt8(value) && !simulate_only_) return ElementType::kInt16;
    if (Holds<int32_t>(value)) return ElementType::kInt32;
    const bool has_codes = value.constant ? Holds<int8_t>(value) : value.grid && !simulate_only_;
    return has_codes ? ElementType::kInt8 : ElementType::kFloat32;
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
    std::vector<float> scales;
    std::vector<int32_t> zero_points;
    if (value.grid) scales.push_back(value.grid->scale);
    for (const AffineParams& grid : value.channel_grids) {
      scales.push_back(grid.scale);
      zero_points.push_back(grid.zero_point);
    }
    if (std::ranges::count(zero_points, 0) == std::ssize(zero_points)) zero_points.clear();
    // Four bytes for each would take nearly as much as a depthwise layer's weights.
    std::vector<int8_t> zero_point_bytes;
    if (!zero_points.empty() && BitsOf(value.channel_grids[0]) <= kDeviceBits) {
      zero_point_bytes.assign(zero_points.begin(), zero_points.end());
      zero_points.clear();
    }

    const ElementType type = TypeOf(value);
    auto bits = static_cast<int32_t>(8 * BytesOf(type));
    if (const AffineParams* grid = AnyGridOf(value)) bits = BitsOf(*grid);
    flatbuffers::Optional<uint32_t> buffer;
    if (value.constant) buffer = value_buffers_.at(&value);
    const bool full_range = !value.channel_grids.empty() && value.channel_grids[0].min == INT8_MIN;
    return schema::CreateTensorDirect(
        builder_, value.name.c_str(), static_cast<schema::ElementType>(type),
        static_cast<uint8_t>(bits), &shape, UnlessEmpty(named_axes), UnlessEmpty(scales),
        value.grid ? value.grid->zero_point : 0, buffer, UnlessEmpty(zero_points), full_range,
        value.is_equalized, /*quantized_axis=*/0, value.block_size, UnlessEmpty(zero_point_bytes),
        value.blocks.get());
  }

  Offset<schema::Node> Write(const Node& node) {
    const auto [type, op] = std::visit(AttributeWriter(builder_), node.op);
    return schema::CreateNodeDirect(
        builder_, node.name.c_str(), type, op, &node.inputs, node.output, node.stays_float,
        static_cast<schema::Origin>(node.origin), UnlessEmpty(node.more_outputs));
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
    Offset<schema::Framing> framing;
    if (const auto& own = port.framing)
      framing =
          schema::CreateFraming(builder_, own->sample_rate, own->frame, own->hop, own->full_scale);
    return schema::CreatePortDirect(builder_, port.name.c_str(), port.value, preprocessing,
                                    port.tolerance, schema::ElementType::Float32, port.index_limit,
                                    port.magnitude_limit, port.only_value, framing);
  }

  Offset<schema::SelfTest> Write(const SelfTest& test) {
    std::vector<Offset<schema::Samples>> samples;
    for (const std::vector<float>& values : test.output_samples) {
      samples.push_back(schema::CreateSamplesDirect(builder_, &values));
    }
    return schema::CreateSelfTestDirect(builder_, test.seed, &test.digests, UnlessEmpty(samples));
  }

  template <typename Item>
  auto WriteAll(const std::vector<Item>& items) -> std::vector<decltype(Write(items[0]))> {
    std::vector<decltype(Write(items[0]))> written;
    written.reserve(items.size());
    for (const Item& item : items) written.push_back(Write(item));
    return written;
  }

  const Graph& graph_;
  bool simulate_only_;
  size_t room_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<schema::Buffer>> buffers_;
  std::unordered_map<const Value*, uint32_t> value_buffers_;
  // Keys of `buffer_indices_` point into these.
  std::deque<std::vector<uint8_t>> packed_;
  std::deque<std::vector<std::byte>> encoded_;
  std::unordered_map<std::string_view, uint32_t> buffer_indices_;
  // By index, the buffers that go after the FlatBuffer.
  std::map<uint32_t, std::string_view> outside_;
  std::vector<Offset<schema::Dimension>> dimensions_;
  std::map<std::string, uint32_t> dimension_indices_;
};

}  // namespace

Result<std::vector<std::byte>> Serialize(const Graph& graph, size_t room) {
  const bool simulate_only = IsSimulateOnly(graph);

  for (const Value& value : graph.values) {
    TARE_RETURN_IF_ERROR(At("tensor '" + value.name + "'", CheckFitsItsWidth(value)));
    if (!value.constant) continue;
    if (!simulate_only && Holds<float>(value) && AnyGridOf(value) != nullptr) {
      return Internal("constant '" + value.name + "' is not frozen");
    }
  }
  return ModelWriter(graph, room).Write();
}

std::vector<uint8_t> StoredAttributes(const Op& op) {
  flatbuffers::FlatBufferBuilder builder(/*initial_size=*/128);
  builder.Finish(std::visit(AttributeWriter(builder), op).second);
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

}  // namespace tare
