#include "models/tflite/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "models/importing/raw_numbers.h"
#include "models/importing/source_node.h"
#include "models/passes/permutation.h"
#include "models/tflite/sparse.h"
#include "models/tflite/types.h"

namespace tare::importing::from_tflite {
namespace {

using Bytes = std::span<const std::byte>;
using tflite::TensorType;

// Two to a byte, the first in the low half.
Result<Literal> DecodeInt4(const Sizes& shape, Bytes bytes) {
  TARE_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(shape, /*is_float=*/true));
  TARE_RETURN_IF_ERROR(CheckByteCount(bytes, shape, (count + 1) / 2));
  std::vector<float> codes(count);
  for (int64_t i = 0; i < count; ++i) {
    const int bits = (std::to_integer<int>(bytes[i / 2]) >> (4 * (i % 2))) & 15;
    codes[i] = static_cast<float>((bits ^ 8) - 8);
  }
  return Literal{shape, std::move(codes)};
}

template <auto kFromInteger>
Result<Literal> Decode(TensorType type, const Sizes& shape, Bytes bytes) {
  switch (type) {
    case TensorType::FLOAT32:
      return DecodeRaw<float, ToFloat>(shape, bytes);
    case TensorType::FLOAT64:
      return DecodeRaw<double, ToFloat>(shape, bytes);
    case TensorType::FLOAT16:
      return DecodeRaw<uint16_t, FromFloat16>(shape, bytes);
    case TensorType::BFLOAT16:
      return DecodeRaw<uint16_t, FromBfloat16>(shape, bytes);
    case TensorType::INT64:
      return DecodeRaw<int64_t, kFromInteger>(shape, bytes);
    case TensorType::INT32:
      return DecodeRaw<int32_t, kFromInteger>(shape, bytes);
    case TensorType::INT16:
      return DecodeRaw<int16_t, kFromInteger>(shape, bytes);
    case TensorType::INT8:
      return DecodeRaw<int8_t, kFromInteger>(shape, bytes);
    case TensorType::UINT8:
    case TensorType::BOOL:
      return DecodeRaw<uint8_t, kFromInteger>(shape, bytes);
    case TensorType::INT4:
      return DecodeInt4(shape, bytes);
    default:
      return Unsupported(fmt::format("its type, {}, is not supported", TypeName(type)));
  }
}

template <auto kFromInteger>
Result<Literal> DecodeDense(const tflite::Tensor& tensor, const Sizes& shape, Bytes bytes) {
  if (tensor.sparsity() == nullptr) return Decode<kFromInteger>(tensor.type(), shape, bytes);
  TARE_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(shape, Literal()));
  TARE_ASSIGN_OR_RETURN(const Sizes positions, FindSparsePositions(*tensor.sparsity(), shape));
  TARE_ASSIGN_OR_RETURN(Literal stored,
                        Decode<kFromInteger>(tensor.type(), {std::ssize(positions)}, bytes));
  TARE_RETURN_IF_ERROR(CheckedCount(shape, stored).status());
  Sizes sources(count, stored.size());
  for (int64_t i = 0; i < stored.size(); ++i) sources[positions[i]] = i;
  std::visit([](auto& elements) { elements.emplace_back(0); }, stored.elements);
  return Pick(stored, shape, sources);
}

// Writers have not always aligned these.
Sizes ReadZeroPoints(const tflite::Quantization& quantization) {
  Sizes zero_points;
  if (const auto* stored = quantization.zero_point(); stored != nullptr && stored->size() > 0) {
    zero_points.resize(stored->size());
    std::memcpy(zero_points.data(), stored->Data(), stored->size() * sizeof(int64_t));
  }
  return zero_points;
}

Result<Literal> Dequantize(Literal codes, const tflite::Quantization& quantization) {
  const std::vector<float> scales = Items(quantization.scale());
  Sizes zero_points = ReadZeroPoints(quantization);
  if (zero_points.size() < 2) {
    zero_points.assign(scales.size(), zero_points.empty() ? 0 : int64_t{zero_points[0]});
  }
  const auto axis = static_cast<size_t>(quantization.quantized_dimension());
  const bool per_channel = axis < codes.shape.size() && codes.shape[axis] == std::ssize(scales);
  if (zero_points.size() != scales.size() || (scales.size() > 1 && !per_channel)) {
    return InvalidModel(fmt::format("its {} scales and {} zero points are not for axis {} of {}",
                                    scales.size(), zero_points.size(),
                                    quantization.quantized_dimension(), codes.shape));
  }
  const int64_t stride = per_channel ? RowMajorStrides(codes.shape)[axis] : 1;
  auto& values = std::get<std::vector<float>>(codes.elements);
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t channel = i / stride % scales.size();
    values[i] = (values[i] - static_cast<float>(zero_points[channel])) * scales[channel];
  }
  return codes;
}

}  // namespace

bool IsQuantized(const tflite::Tensor& tensor) {
  const TensorType type = tensor.type();
  const bool is_float = type == TensorType::FLOAT32 || type == TensorType::FLOAT16 ||
                        type == TensorType::BFLOAT16 || type == TensorType::FLOAT64;
  const tflite::Quantization* quantization = tensor.quantization();
  return !is_float && quantization != nullptr &&
         (quantization->details_type() != 0 || !Items(quantization->scale()).empty());
}

Result<Literal> ReadTensor(const ModelFile& file, const tflite::Tensor& tensor) {
  TARE_ASSIGN_OR_RETURN(const Bytes bytes, file.Buffer(tensor.buffer()));
  const std::vector<int32_t> sizes = Items(tensor.shape());
  const Sizes shape(sizes.begin(), sizes.end());
  // A recurrent layer's state, which the layer starts at zero.
  if (tensor.is_variable() && bytes.empty()) return Literal{{}, std::vector<float>{0}};
  if (!IsQuantized(tensor)) return DecodeDense<ToDim>(tensor, shape, bytes);
  if (tensor.quantization()->details_type() != 0) {
    return Unsupported("it is quantized in blocks, or by a custom scheme; pass the float model");
  }
  TARE_ASSIGN_OR_RETURN(Literal codes, DecodeDense<ToFloat>(tensor, shape, bytes));
  return Dequantize(std::move(codes), *tensor.quantization());
}

Result<AffineParams> ReadGrid(const tflite::Tensor& tensor) {
  const std::optional<ElementType> type = ToElementType(tensor.type());
  const std::vector<float> scales = Items(tensor.quantization()->scale());
  const Sizes zero_points = ReadZeroPoints(*tensor.quantization());
  const int64_t zero_point = zero_points.empty() ? 0 : zero_points[0];
  if (!type || HighestOf(*type) > INT16_MAX || scales.size() != 1 ||
      !std::in_range<int16_t>(zero_point)) {
    return Unsupported(fmt::format("it has a tensor of type {} with {} scales",
                                   TypeName(tensor.type()), scales.size()));
  }
  // The same numbers, with signed codes.
  if (type == ElementType::kUint8)
    return AffineParams{scales[0], static_cast<int32_t>(zero_point - 128)};
  return AffineParams{scales[0], static_cast<int32_t>(zero_point),
                      static_cast<int32_t>(LowestOf(*type)),
                      static_cast<int32_t>(HighestOf(*type))};
}

Result<Shape> ReadInputShape(const tflite::Tensor& tensor) {
  if (!ToElementType(tensor.type())) {
    return Unsupported(
        fmt::format("its type is {}; convert the model with float32, int32 or int64 inputs",
                    TypeName(tensor.type())));
  }
  std::vector<int32_t> sizes = Items(tensor.shape_signature());
  if (sizes.empty()) sizes = Items(tensor.shape());
  Shape shape;
  for (const int32_t size : sizes) shape.emplace_back(std::max(size, 0));
  return shape;
}

}  // namespace tare::importing::from_tflite
