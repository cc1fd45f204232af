#include "sdk/format/verify.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/arith/limits.h"
#include "sdk/format/checksum.h"
#include "sdk/format/shapes.h"
#include "sdk/format/verify_layer.h"

namespace tare::format {
namespace {

using Ports = flatbuffers::Vector<flatbuffers::Offset<schema::Port>>;

Status Damaged(const std::string& finding) {
  return InvalidModel("the file is damaged or cut short (" + finding + "); copy or write it again");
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
  if (file.size() >= INT32_MAX) return Damaged("it is larger than 2 GiB");

  flatbuffers::Verifier verifier(start, file.size());
  const auto* root = reinterpret_cast<const flatbuffers::Table*>(start + verifier.VerifyOffset(0));
  if (verifier.VerifyOffset(0) == 0 || !root->VerifyTableStart(verifier) ||
      !root->VerifyFieldRequired<schema::Header>(verifier, schema::Model::VT_HEADER,
                                                 alignof(schema::Header))) {
    return Damaged("it has no header");
  }
  const schema::Header& header = *schema::GetModel(start)->header();
  if (header.checksum() != FileChecksum(file)) return Damaged("its checksum does not match");
  if (header.version() != kVersion) {
    return Unsupported("the file has format version " + std::to_string(header.version()) +
                       ", and this Tare reads version " + std::to_string(kVersion) +
                       "; update Tare");
  }
  return {};
}

Status VerifyConstant(const schema::Model& model, const schema::Tensor& tensor, uint32_t buffer) {
  if (buffer >= model.buffers()->size()) return InvalidModel("its buffer does not exist");
  const auto& data = *model.buffers()->Get(buffer)->data();
  double count = 1;
  for (const int32_t size : *tensor.shape()) count *= size;
  const double bytes = std::ceil(count * (IsFloat(tensor) ? 32 : tensor.bits()) / 8);
  if (tensor.named_axes() != nullptr || count > kMaxElements || bytes != data.size()) {
    return InvalidModel("its shape does not fit its " + std::to_string(data.size()) + " bytes");
  }
  return {};
}

bool HasKnownType(const schema::Tensor& tensor) {
  const int32_t bits = tensor.bits();
  switch (tensor.type()) {
    case schema::ElementType::Int8:
      return HasScales(tensor) ? bits >= 2 && bits <= 8 : bits == 8;
    case schema::ElementType::Int32:
      return !HasScales(tensor) && bits == 32;
    case schema::ElementType::Float32:
      return HasScales(tensor) ? bits >= 2 && bits <= 16 : bits == 32;
    default:
      return false;
  }
}

Status VerifyGrids(const schema::Tensor& tensor) {
  if (tensor.zero_points() != nullptr && tensor.zero_points()->size() != tensor.scales()->size()) {
    return InvalidModel("it lacks a zero point for each scale");
  }
  const AffineParams codes = GridOf(tensor);
  for (const AffineParams& grid : ChannelGridsOf(tensor)) {
    if (!std::isnormal(grid.scale) || grid.scale < 0) {
      return InvalidModel("a scale is not a positive number");
    }
    for (const int32_t zero_point : {grid.zero_point, codes.zero_point}) {
      if (zero_point < codes.min || zero_point > codes.max) {
        return InvalidModel("a zero point is outside int" + std::to_string(tensor.bits()));
      }
    }
  }
  return {};
}

Status VerifyTensor(const schema::Model& model, const schema::Tensor& tensor) {
  if (!HasKnownType(tensor)) return Unsupported("its type or its width is unknown; update Tare");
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
  if (HasScales(tensor)) TARE_RETURN_IF_ERROR(VerifyGrids(tensor));
  const auto buffer = tensor.buffer();
  return buffer ? VerifyConstant(model, tensor, *buffer) : Status();
}

Status VerifyPorts(const schema::Model& model, const Ports& ports) {
  std::set<std::string_view> names;
  for (const schema::Port* port : ports) {
    const std::string where = "input or output '" + port->name()->str() + "'";
    if (!names.insert(port->name()->string_view()).second) {
      return InvalidModel(where + " is there twice");
    }
    if (port->tensor() >= model.tensors()->size() ||
        !IsActivation(*model.tensors()->Get(port->tensor()))) {
      return InvalidModel(where + " is no int8 or float tensor");
    }
    if (!(port->tolerance().value_or(0) >= 0)) {
      return InvalidModel(where + " has a tolerance that is not valid");
    }
    const schema::Preprocessing* steps = port->preprocessing();
    if (steps != nullptr && (steps->mean()->size() != 3 || steps->deviation()->size() != 3 ||
                             steps->fit() > schema::Fit::MAX || steps->resize() < 0 ||
                             steps->interpolation() > schema::Interpolation::MAX)) {
      return InvalidModel(where + " has a preprocessing that is not valid");
    }
  }
  return ports.size() == 0 ? InvalidModel("the model has no input or no output") : Status();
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
        !IsFloat(tensor) && tensor.bits() != 8) {
      return InvalidModel("input '" + input->name()->str() + "' has fewer than 8 bits");
    }
  }
  for (const schema::Node* node : *model.nodes()) {
    if (!std::ranges::all_of(SpanOf(node->inputs()), readable) || !write(node->output())) {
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
        (samples == nullptr || i >= samples->size() || samples->Get(i)->values()->size() == 0)) {
      return InvalidModel("its self-test lacks samples of an output with a tolerance");
    }
  }
  return {};
}

}  // namespace

Result<const schema::Model*> Verify(std::span<const std::byte> file) {
  TARE_RETURN_IF_ERROR(VerifyHeader(file));
  const auto* start = reinterpret_cast<const uint8_t*>(file.data());
  flatbuffers::Verifier verifier(start, file.size());
  if (!schema::VerifyModelBuffer(verifier)) return Damaged("its structure is not valid");

  const schema::Model& model = *schema::GetModel(start);
  for (const schema::Buffer* buffer : *model.buffers()) {
    if (static_cast<size_t>(buffer->data()->data() - start) % kBufferAlignment != 0) {
      return InvalidModel("a buffer is not aligned");
    }
  }
  const bool simulate_only = IsSimulateOnly(model);
  for (const schema::Tensor* tensor : *model.tensors()) {
    const std::string where = "tensor '" + tensor->name()->str() + "'";
    TARE_RETURN_IF_ERROR(At(where, VerifyTensor(model, *tensor)));
    if (simulate_only && !IsFloat(*tensor)) {
      return InvalidModel(where + " holds integers, in a model that is only simulated");
    }
  }
  TARE_RETURN_IF_ERROR(VerifyPorts(model, *model.inputs()));
  TARE_RETURN_IF_ERROR(VerifyPorts(model, *model.outputs()));
  TARE_RETURN_IF_ERROR(VerifyDataFlow(model));
  for (const schema::Node* node : *model.nodes()) {
    const Layer layer(model, *node);
    TARE_RETURN_IF_ERROR(At(layer.Where(), VerifyLayer(layer)));
  }
  if (model.self_test() != nullptr) TARE_RETURN_IF_ERROR(VerifySelfTest(model, *model.self_test()));
  TARE_RETURN_IF_ERROR(ResolveShapes(model, DefaultDimensionSizes(model)).status());
  return &model;
}

}  // namespace tare::format
