#include "sdk/format/verify.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "sdk/arith/integer.h"
#include "sdk/arith/limits.h"
#include "sdk/format/checksum.h"
#include "sdk/format/shapes.h"
#include "sdk/format/verify_interface.h"
#include "sdk/format/verify_layer.h"
#include "sdk/ops/misfit.h"

namespace tare::format {
namespace {

Status Damaged(const std::string& finding) {
  return InvalidModel("the file is damaged or cut short (" + finding + "); copy or write it again");
}

// Constants may follow the FlatBuffer, and go past its limit.
flatbuffers::Verifier VerifierOf(std::span<const std::byte> file) {
  return {reinterpret_cast<const uint8_t*>(file.data()),
          std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)};
}

// Reads only what every version of the format has in the same place.
Status VerifyHeader(std::span<const std::byte> file) {
  const auto* start = reinterpret_cast<const uint8_t*>(file.data());
  if (!HasIdentifier(file)) {
    return InvalidModel("this is not a .tare file; make one with `tare calibrate`");
  }
  if (reinterpret_cast<uintptr_t>(start) % alignof(schema::Header) != 0) {
    return InvalidArgument("the model's address is not a multiple of 8; align its buffer");
  }

  if (!HasHeader(file)) return Damaged("it has no header");

  const schema::Header& header = *schema::GetModel(start)->header();
  if (header.checksum() != FileChecksum(file)) return Damaged("its checksum does not match");
  if (header.version() == 0) return Damaged("it has no format version");
  if (header.version() > kVersion) {
    return Unsupported("the file has format version " + std::to_string(header.version()) +
                       ", and this Tare reads up to version " + std::to_string(kVersion) +
                       "; update Tare");
  }
  return {};
}

// FlatBuffers checks only that a vector's length is aligned, not its elements.
Status VerifyStructure(std::span<const std::byte> file) {
  const auto* start = reinterpret_cast<const uint8_t*>(file.data());
  flatbuffers::Verifier verifier = VerifierOf(file);
  if (!schema::VerifyModelBuffer(verifier)) return Damaged("its structure is not valid");

  const auto is_aligned = [start](const auto* vector, size_t alignment) {
    return vector->size() == 0 || static_cast<size_t>(vector->Data() - start) % alignment == 0;
  };
  const schema::Model& model = *schema::GetModel(start);
  const auto header_at =
      static_cast<size_t>(reinterpret_cast<const uint8_t*>(model.header()) - start);
  const uint64_t room = file.size() - header_at;
  for (const schema::Buffer* buffer : *model.buffers()) {
    const bool is_inside = buffer->data() != nullptr;
    if (!is_inside && (buffer->offset() > room || buffer->size() > room - buffer->offset())) {
      return Damaged("a buffer lies outside it");
    }
    if (is_inside ? !is_aligned(buffer->data(), kBufferAlignment)
                  : (header_at + buffer->offset()) % kBufferAlignment != 0) {
      return Damaged("a buffer is not aligned");
    }
  }
  if (model.self_test() != nullptr && !is_aligned(model.self_test()->digests(), sizeof(uint64_t))) {
    return Damaged("its self-test is not aligned");
  }
  return {};
}

Status VerifyConstant(const schema::Model& model, const schema::Tensor& tensor, uint32_t buffer) {
  if (buffer >= model.buffers()->size()) {
    return Misfit({"its buffer, number ", buffer, ", does not exist"});
  }
  const std::span data = ContentsOf(model, *model.buffers()->Get(buffer));
  double count = 1;
  for (const int32_t size : *tensor.shape()) count *= size;
  const size_t bits = IsInt8(tensor) ? tensor.bits() : 8 * BytesOf(TypeOf(tensor));
  const double bytes = std::ceil(count * static_cast<double>(bits) / 8);
  if (tensor.named_axes() != nullptr || count > kMaxElements ||
      bytes != static_cast<double>(data.size())) {
    return Misfit({"its shape does not fit its ", data.size(), " bytes"});
  }
  if (tensor.type() == schema::ElementType::Bool && std::ranges::max(data) > std::byte{1}) {
    return InvalidModel("it holds a boolean that is neither 0 nor 1");
  }
  return {};
}

bool HasKnownType(const schema::Tensor& tensor) {
  if (tensor.type() > schema::ElementType::MAX) return false;
  const size_t bits = tensor.bits();
  if (!HasScales(tensor)) return bits == 8 * BytesOf(TypeOf(tensor));
  if (tensor.type() == schema::ElementType::Int16) return bits > 8 && bits <= 16;
  return bits >= 2 && (IsFloat(tensor) ? bits <= 16 : IsInt8(tensor) && bits <= 8);
}

Status VerifyGrids(const schema::Tensor& tensor) {
  const auto fits = [&](const auto* zero_points) {
    return zero_points == nullptr || zero_points->size() == tensor.scales()->size();
  };
  if (!fits(tensor.zero_points()) || !fits(tensor.zero_point_bytes())) {
    return InvalidModel("it lacks a zero point for each scale");
  }
  const AffineParams codes = GridOf(tensor);
  for (const AffineParams& grid : ChannelGridsOf(tensor)) {
    if (!std::isnormal(grid.scale) || grid.scale < 0) {
      return InvalidModel("a scale is not a positive number");
    }
    for (const int32_t zero_point : {grid.zero_point, codes.zero_point}) {
      if (zero_point < codes.min || zero_point > codes.max) {
        return Misfit({"a zero point is outside int", tensor.bits()});
      }
    }
  }
  return {};
}

Status VerifyBlocks(const schema::Tensor& tensor) {
  if (tensor.quantized_axis() != 0)
    return Unsupported("its scales are not for its rows; update Tare");
  const auto shape = SpanOf(tensor.shape());
  const auto blocks = SpanOf(tensor.blocks());
  const int32_t size = tensor.block_size();
  const int32_t bits = tensor.bits();
  if (size == 0 && blocks.empty()) return {};
  if (size < 1 || !HasScales(tensor) || HasZeroPoints(tensor) || bits >= 8 || shape.size() != 2 ||
      shape[1] % size != 0 ||
      std::cmp_not_equal(blocks.size(), int64_t{shape[0]} * (shape[1] / size))) {
    return InvalidModel("it is no matrix of low-bit weights in equal blocks, with a byte for each");
  }
  // Each kind of byte is checked once, since there are millions.
  std::array<bool, UINT8_MAX + 1> is_used{};
  for (const uint8_t byte : blocks) is_used[byte] = true;
  for (size_t byte = 0; byte < is_used.size(); ++byte) {
    const auto [multiplier, zero_point] = WeightBlock::Unpack(static_cast<uint8_t>(byte), bits);
    if (is_used[byte] &&
        (multiplier < 1 || multiplier > WeightBlock::MostMultiplier(zero_point, bits)))
      return InvalidModel("a block's multiplier is 0, or takes its weights beyond int8");
  }
  return {};
}

Status VerifyTensor(const schema::Model& model, const schema::Tensor& tensor) {
  if (!HasKnownType(tensor)) {
    return Misfit({"its type, number ", static_cast<int>(tensor.type()), " with ", tensor.bits(),
                   " bits, is unknown; update Tare"},
                  StatusCode::kUnsupported);
  }
  const auto shape = SpanOf(tensor.shape());
  if (shape.size() > kMaxRank || std::ranges::any_of(shape, [](int32_t n) { return n < 1; })) {
    return InvalidModel("it has too many axes, or an empty one");
  }
  if (tensor.named_axes() != nullptr) {
    for (const schema::NamedAxis* named : *tensor.named_axes()) {
      if (named->axis() >= shape.size() || named->dimension() >= model.dimensions()->size()) {
        return InvalidModel("it names an axis or a dimension that does not exist");
      }
    }
  }
  TARE_RETURN_IF_ERROR(VerifyBlocks(tensor));
  if (HasScales(tensor)) TARE_RETURN_IF_ERROR(VerifyGrids(tensor));
  const auto buffer = tensor.buffer();
  return buffer ? VerifyConstant(model, tensor, *buffer) : Status();
}

// Each tensor is written once, before it is read.
Status VerifyDataFlow(const schema::Model& model) {
  std::vector<bool> written;
  for (const schema::Tensor* tensor : *model.tensors()) {
    written.push_back(tensor->buffer().has_value());
  }
  const auto write = [&](uint32_t tensor) {
    if (tensor >= written.size() || written[tensor]) return false;
    written[tensor] = true;
    return true;
  };
  const auto readable = [&](uint32_t tensor) { return tensor < written.size() && written[tensor]; };

  for (const schema::Port* input : *model.inputs()) {
    if (!write(input->tensor())) return InvalidModel("an input is a constant or another input");
    // An app may pass any int8 as a code.
    if (const schema::Tensor& tensor = *model.tensors()->Get(input->tensor());
        !IsFloat(tensor) && tensor.bits() < 8) {
      return InvalidModel("input '" + input->name()->str() + "' has fewer than 8 bits");
    }
  }
  for (const schema::Node* node : *model.nodes()) {
    if (!std::ranges::all_of(SpanOf(node->inputs()), readable) || !write(node->output()) ||
        !std::ranges::all_of(SpanOf(node->more_outputs()), write)) {
      return InvalidModel(Layer(model, *node).Where() +
                          ": it reads a tensor that is not yet written, or writes one that is");
    }
  }
  if (std::find(written.begin(), written.end(), false) != written.end()) {
    return InvalidModel("a tensor is never written");
  }
  return {};
}

Status VerifySelfTest(const schema::Model& model, const schema::SelfTest& test) {
  if (test.digests()->size() != model.nodes()->size()) {
    return InvalidModel("its self-test lacks a digest for each node");
  }
  const auto* samples = test.output_samples();
  for (uint32_t i = 0; i < model.outputs()->size(); ++i) {
    if (model.outputs()->Get(i)->tolerance() &&
        (samples == nullptr || i >= samples->size() ||
         (samples->Get(i)->values()->size() == 0 && !HasCounts(model)))) {
      return InvalidModel("its self-test lacks samples of an output with a tolerance");
    }
  }
  return {};
}

Status VerifyTensors(const schema::Model& model) {
  const bool simulate_only = IsSimulateOnly(model);
  for (const schema::Tensor* tensor : *model.tensors()) {
    Status status = VerifyTensor(model, *tensor);
    if (status.ok() && simulate_only && IsQuantized(*tensor)) {
      status = InvalidModel("it holds quantized values, in a model that is only simulated");
    }
    if (!status.ok()) return At("tensor '" + tensor->name()->str() + "'", status);
  }
  return {};
}

Status VerifyMeaning(const schema::Model& model) {
  // First, because a newer operator may bring tensors that make no sense without it.
  for (const schema::Node* node : *model.nodes()) {
    const Layer layer(model, *node);
    TARE_RETURN_IF_ERROR(At(layer.Where(), VerifyOperator(layer)));
  }
  TARE_RETURN_IF_ERROR(VerifyTensors(model));
  TARE_RETURN_IF_ERROR(VerifyInterface(model));
  TARE_RETURN_IF_ERROR(VerifyDataFlow(model));
  for (const schema::Node* node : *model.nodes()) {
    const Layer layer(model, *node);
    TARE_RETURN_IF_ERROR(At(layer.Where(), VerifyOperands(layer)));
  }
  if (model.self_test() != nullptr) TARE_RETURN_IF_ERROR(VerifySelfTest(model, *model.self_test()));
  return ResolveShapes(model, DefaultDimensionSizes(model)).status();
}

}  // namespace

bool HasHeader(std::span<const std::byte> file) {
  if (!HasIdentifier(file)) return false;
  const auto* start = reinterpret_cast<const uint8_t*>(file.data());
  flatbuffers::Verifier verifier = VerifierOf(file);
  const size_t offset = verifier.VerifyOffset(0);
  const auto* root = reinterpret_cast<const flatbuffers::Table*>(start + offset);
  return offset != 0 && root->VerifyTableStart(verifier) &&
         root->VerifyFieldRequired<schema::Header>(verifier, schema::Model::VT_HEADER,
                                                   alignof(schema::Header));
}

Result<VerifiedModel> Verify(std::span<const std::byte> file, Migration migrate) {
  TARE_RETURN_IF_ERROR(VerifyHeader(file));
  TARE_RETURN_IF_ERROR(VerifyStructure(file));
  VerifiedModel verified{schema::GetModel(file.data())};
  const Status status = [&]() -> Status {
    if (NeedsMigration(*verified.root)) {
      TARE_ASSIGN_OR_RETURN(verified.migrated, migrate(file));
      const auto migrated =
          std::as_bytes(std::span(verified.migrated.data(), verified.migrated.size()));
      TARE_RETURN_IF_ERROR(VerifyStructure(migrated));
      verified.root = schema::GetModel(migrated.data());
    }
    return VerifyMeaning(*verified.root);
  }();
  if (status.ok()) return verified;
  if (status.code() == StatusCode::kUnsupported) return status;
  // The checksum held, so copying the file again would not help.
  return InvalidModel(status.message() + "; the file was written wrongly, so make it anew");
}

}  // namespace tare::format
