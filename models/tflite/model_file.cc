#include "models/tflite/model_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/importing/limits.h"

namespace tare::importing::from_tflite {
namespace {

constexpr uint32_t kVersion = 3;

// `name` is empty for a number that the schema lacks.
std::string NameOr(const char* name, int32_t number) {
  return *name != '\0' ? name : fmt::format("number {}", number);
}

size_t CountOf(const auto* vector) { return vector == nullptr ? 0 : vector->size(); }

}  // namespace

std::string TypeName(tflite::TensorType type) {
  return NameOr(tflite::EnumNameTensorType(type), static_cast<int32_t>(type));
}

ModelFile::ModelFile(std::span<const std::byte> bytes)
    : bytes_(bytes), model_(tflite::GetModel(bytes.data())) {}

Result<ModelFile> ModelFile::Open(std::span<const std::byte> bytes) {
  // A larger file keeps its buffers after the FlatBuffer.
  const size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), size);
  if (!tflite::VerifyModelBuffer(verifier)) {
    return InvalidModel("it is not a TFLite model, or it is cut short or damaged");
  }
  ModelFile file(bytes);
  if (file.model().version() != kVersion) {
    return Unsupported(fmt::format("it has version {} of TFLite's format, not {}; convert it again",
                                   file.model().version(), kVersion));
  }
  if (CountOf(file.model().subgraphs()) == 0) return InvalidModel("it has no graph");
  return file.Subgraph(0);
}

Result<ModelFile> ModelFile::Subgraph(int32_t index) const {
  if (index < 0 || std::cmp_greater_equal(index, CountOf(model_->subgraphs()))) {
    return InvalidModel(fmt::format("it refers to subgraph {} of {}, so it is damaged", index,
                                    CountOf(model_->subgraphs())));
  }
  ModelFile file(bytes_);
  file.index_ = index;
  TARE_RETURN_IF_ERROR(CheckNodeCount(CountOf(file.graph().operators())));
  file.tensors_ = Items(file.graph().tensors());
  TARE_RETURN_IF_ERROR(file.CheckIndices());
  file.writers_.resize(file.tensors_.size());
  for (const tflite::Operator* op : Items(file.graph().operators())) {
    for (const int32_t output : Items(op->outputs())) {
      if (output >= 0) file.writers_[output] = op;
    }
  }
  return file;
}

Status ModelFile::CheckIndices() const {
  // Many tables can share one long name or list, of which each would get a copy.
  const size_t limit = (size_t{1} << 24) + 8 * bytes_.size();
  size_t copied = 0;
  const auto copy = [&](size_t bytes) -> Status {
    copied += bytes + sizeof(std::string);
    if (copied <= limit) return {};
    return InvalidModel(fmt::format(
        "its shared names and lists exceed the limit of {} bytes, so it is damaged", limit));
  };
  for (const tflite::Tensor* tensor : tensors_) TARE_RETURN_IF_ERROR(copy(CountOf(tensor->name())));
  for (const tflite::Metadata* entry : Items(model_->metadata())) {
    const auto bytes = Buffer(entry->buffer());
    TARE_RETURN_IF_ERROR(copy(CountOf(entry->name()) + (bytes.ok() ? bytes->size() : 0)));
  }
  const auto check = [&](const flatbuffers::Vector<int32_t>* indices, int32_t least) -> Status {
    for (const int32_t index : Items(indices)) {
      if (index < least || std::cmp_greater_equal(index, tensors_.size())) {
        return InvalidModel(
            fmt::format("it refers to tensor {} of {}, so it is damaged", index, tensors_.size()));
      }
      TARE_RETURN_IF_ERROR(copy(index < 0 ? 0 : CountOf(tensors_[index]->name())));
    }
    return {};
  };
  TARE_RETURN_IF_ERROR(check(graph().inputs(), 0));
  TARE_RETURN_IF_ERROR(check(graph().outputs(), 0));
  for (const tflite::Operator* op : Items(graph().operators())) {
    TARE_RETURN_IF_ERROR(check(op->inputs(), -1));
    TARE_RETURN_IF_ERROR(check(op->outputs(), -1));
    if (op->opcode_index() >= CountOf(model_->operator_codes())) {
      return InvalidModel(fmt::format("it refers to operator code {} of {}, so it is damaged",
                                      op->opcode_index(), CountOf(model_->operator_codes())));
    }
    TARE_RETURN_IF_ERROR(
        copy(CountOf(model_->operator_codes()->Get(op->opcode_index())->custom_code())));
  }
  return {};
}

tflite::BuiltinOperator ModelFile::CodeOf(const tflite::Operator& op) const {
  const tflite::OperatorCode& code = *model_->operator_codes()->Get(op.opcode_index());
  return std::max(code.builtin_code(), tflite::BuiltinOperator{code.deprecated_builtin_code()});
}

std::string ModelFile::TypeOf(const tflite::Operator& op) const {
  const tflite::BuiltinOperator code = CodeOf(op);
  if (code == tflite::BuiltinOperator::CUSTOM) {
    return Text(model_->operator_codes()->Get(op.opcode_index())->custom_code());
  }
  return NameOr(tflite::EnumNameBuiltinOperator(code), static_cast<int32_t>(code));
}

Result<std::span<const std::byte>> ModelFile::Buffer(uint32_t index) const {
  if (index >= CountOf(model_->buffers())) {
    return InvalidModel(fmt::format("it refers to buffer {} of {}, so the file is damaged", index,
                                    CountOf(model_->buffers())));
  }
  const tflite::Buffer& buffer = *model_->buffers()->Get(index);
  if (buffer.offset() <= 1) {
    if (buffer.data() == nullptr) return std::span<const std::byte>();
    return std::as_bytes(std::span(buffer.data()->data(), buffer.data()->size()));
  }
  if (buffer.offset() > bytes_.size() || buffer.size() > bytes_.size() - buffer.offset()) {
    return InvalidModel(fmt::format(
        "its {} bytes at offset {} run past the end of the file, which has {}; copy the file again",
        buffer.size(), buffer.offset(), bytes_.size()));
  }
  return bytes_.subspan(buffer.offset(), buffer.size());
}

}  // namespace tare::importing::from_tflite
