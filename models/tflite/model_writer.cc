#include "models/tflite/model_writer.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <span>
#include <string_view>

#include "models/exporting/lower.h"
#include "models/tflite/versions.h"
#include "sdk/format/integers.h"

namespace tare::exporting::to_tflite {
namespace {

template <typename T>
T& Append(std::vector<std::unique_ptr<T>>& items) {
  return *items.emplace_back(std::make_unique<T>());
}

// The importer spells out in digits what is not text.
std::vector<uint8_t> MetadataBytes(std::string_view text) {
  constexpr std::string_view kPrefix = "hex:";
  std::vector<uint8_t> plain(text.begin(), text.end());
  if (!text.starts_with(kPrefix) || text.size() % 2 != 0) return plain;
  std::vector<uint8_t> bytes;
  for (size_t at = kPrefix.size(); at < text.size(); at += 2) {
    const char* digits = text.data() + at;
    if (std::from_chars(digits, digits + 2, bytes.emplace_back(), 16).ptr != digits + 2)
      return plain;
  }
  return bytes;
}

}  // namespace

ModelWriter::ModelWriter(const Graph& graph) : graph_(graph) {
  model_.version = 3;
  model_.description = kDescription;
  Append(model_.subgraphs);
  // The first stands for no data.
  Append(model_.buffers);
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const Port& port : *ports) names_.Take(port.name);
  }
}

uint32_t ModelWriter::AddBuffer(std::vector<uint8_t> bytes) {
  Append(model_.buffers).data = std::move(bytes);
  return model_.buffers.size() - 1;
}

Tensor ModelWriter::Add(const Form& form) {
  Tensor added{form, static_cast<int32_t>(subgraph().tensors.size())};
  if (form.grid) added.type = form.grid->max > INT8_MAX ? Type::INT16 : Type::INT8;
  tflite::TensorT& tensor = Append(subgraph().tensors);
  tensor.name = names_.Take(name_);
  tensor.type = added.type;
  for (const Dim& dim : form.shape) {
    tensor.shape.push_back(static_cast<int32_t>(dim.Evaluate(graph_.default_sizes).value()));
    tensor.shape_signature.push_back(dim.is_static() ? tensor.shape.back() : -1);
  }
  if (tensor.shape_signature == tensor.shape) tensor.shape_signature.clear();
  if (form.grid) {
    tensor.quantization = std::make_unique<tflite::QuantizationT>();
    tensor.quantization->scale = {form.grid->scale};
    tensor.quantization->zero_point = {form.grid->zero_point};
  }
  return added;
}

Tensor ModelWriter::Constant(const Form& form, const Elements& elements,
                             const std::vector<float>& scales, int32_t axis) {
  Form typed = form;
  if (std::holds_alternative<std::vector<int8_t>>(elements)) typed.type = Type::INT8;
  if (std::holds_alternative<Ints>(elements)) typed.type = Type::INT32;
  // The bias of a 16-bit layer.
  if (std::holds_alternative<std::vector<int64_t>>(elements) && !scales.empty())
    typed.type = Type::INT64;
  const std::string name = std::exchange(name_, name_ + "/constant");
  Tensor added = Add(typed);
  name_ = name;
  tflite::TensorT& tensor = *subgraph().tensors.back();
  auto bytes =
      std::visit([](const auto& held) { return std::as_bytes(std::span(held)); }, elements);
  std::vector<std::byte> encoded;
  if (const auto* integers = std::get_if<std::vector<int64_t>>(&elements)) {
    bytes = encoded = format::EncodeIntegers(*integers, ToElementType(typed.type).value());
  }
  if (added.type == Type::INT16 && form.grid) {
    const Ints& codes = std::get<Ints>(elements);
    bytes = encoded = format::EncodeIntegers(std::vector<int64_t>(codes.begin(), codes.end()),
                                             ElementType::kInt16);
  }
  const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
  tensor.buffer = AddBuffer({first, first + bytes.size()});
  if (!scales.empty()) {
    tensor.quantization = std::make_unique<tflite::QuantizationT>();
    tensor.quantization->scale = scales;
    tensor.quantization->zero_point.resize(scales.size());
    tensor.quantization->quantized_dimension = axis;
  }
  return added;
}

Tensor ModelWriter::Scalar(const Form& like, float real) {
  if (!like.grid && like.type != Type::FLOAT32) {
    return Constant({.type = like.type},
                    std::vector{Truncate(real, ToElementType(like.type).value())});
  }
  if (!like.grid) return Constant({}, std::vector{real});
  const int32_t code = Quantize(real, *like.grid);
  if (like.grid->max > INT8_MAX) return Constant({{}, like.grid}, Ints{code});
  return Constant({{}, like.grid}, std::vector{static_cast<int8_t>(code)});
}

Tensor ModelWriter::Emit(Code code, const std::vector<Tensor>& inputs, const Form& output,
                         tflite::BuiltinOptionsUnion options) {
  const int32_t version = VersionOf(code, inputs, output, options);
  auto& codes = model_.operator_codes;
  const size_t index =
      std::ranges::find_if(codes,
                           [&](const auto& known) {
                             return known->builtin_code == code && known->version == version;
                           }) -
      codes.begin();
  if (index == codes.size()) {
    tflite::OperatorCodeT& added = Append(codes);
    added.builtin_code = code;
    added.deprecated_builtin_code =
        static_cast<int8_t>(std::min(code, Code::PLACEHOLDER_FOR_GREATER_OP_CODES));
    added.version = version;
  }
  Tensor result = Add(output);
  tflite::OperatorT& op = Append(subgraph().operators);
  op.opcode_index = index;
  for (const Tensor& input : inputs) op.inputs.push_back(input.index);
  op.outputs = {result.index};
  op.builtin_options = std::move(options);
  return result;
}

Tensor ModelWriter::Requantize(const Tensor& x, const std::optional<AffineParams>& grid) {
  if (!grid) return x.grid ? Emit(Code::DEQUANTIZE, {x}, {x.shape}) : x;
  if (!x.grid || x.grid->scale != grid->scale || x.grid->zero_point != grid->zero_point ||
      StorageOf(*x.grid) != StorageOf(*grid)) {
    return Emit(Code::QUANTIZE, {x}, {x.shape, grid});
  }
  Tensor same = x;
  same.grid = grid;
  return same;
}

Tensor ModelWriter::Cast(const Tensor& x, Type type) {
  return x.type == type ? x : Emit(Code::CAST, {x}, {x.shape, {}, type});
}

Tensor ModelWriter::Clamp(const Tensor& x, const Bounds& bounds) {
  const std::optional<AffineParams> limits = x.grid ? NarrowLimits(*x.grid, bounds) : std::nullopt;
  Tensor y = x;
  if (x.grid ? limits && limits->min > StorageOf(*x.grid).min : bounds.min != Bounds{}.min) {
    y = Emit(Code::MAXIMUM, {y, Scalar(x, bounds.min)}, x);
  }
  if (x.grid ? limits && limits->max < StorageOf(*x.grid).max : bounds.max != Bounds{}.max) {
    y = Emit(Code::MINIMUM, {y, Scalar(x, bounds.max)}, x);
  }
  return y;
}

Tensor ModelWriter::Reshape(const Tensor& x, const Shape& shape) {
  tflite::ReshapeOptionsT options;
  for (const Dim& dim : shape)
    options.new_shape.push_back(dim.is_static() ? static_cast<int32_t>(dim.factor()) : -1);
  // An empty constant would read as no constant.
  std::vector inputs{x};
  if (!shape.empty()) inputs.push_back(List(options.new_shape));
  return Emit(Code::RESHAPE, inputs, {shape, x.grid, x.type}, options);
}

std::vector<std::byte> ModelWriter::Finish(const std::vector<Tensor>& inputs,
                                           const std::vector<Tensor>& outputs) {
  tflite::SignatureDefT& signature = Append(model_.signature_defs);
  signature.signature_key = "serving_default";
  const auto expose = [&](const Port& port, int32_t index, Ints& indices, auto& maps) {
    subgraph().tensors[index]->name = port.name;
    indices.push_back(index);
    tflite::TensorMapT& entry = Append(maps);
    entry.name = port.name;
    entry.tensor_index = index;
  };
  Ints& input_indices = subgraph().inputs;
  Ints& output_indices = subgraph().outputs;
  for (size_t i = 0; i < inputs.size(); ++i)
    expose(graph_.inputs[i], inputs[i].index, input_indices, signature.inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& y = outputs[i];
    const bool is_port =
        std::ranges::count(input_indices, y.index) + std::ranges::count(output_indices, y.index) >
        0;
    expose(graph_.outputs[i], is_port ? Reshape(y, y.shape).index : y.index, output_indices,
           signature.outputs);
  }
  for (const auto& [name, text] : graph_.metadata) {
    tflite::MetadataT& entry = Append(model_.metadata);
    entry.name = name;
    entry.buffer = AddBuffer(MetadataBytes(text));
  }
  flatbuffers::FlatBufferBuilder builder;
  tflite::FinishModelBuffer(builder, tflite::Model::Pack(builder, &model_));
  const auto built = std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()));
  return {built.begin(), built.end()};
}

}  // namespace tare::exporting::to_tflite
