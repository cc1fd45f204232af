#include "calib/qat/checkpoint/checkpoint.h"

#include <ATen/ops/empty.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>
#include <vector>

#include "calib/base/output_file.h"
#include "calib/qat/checkpoint/checkpoint_generated.h"
#include "calib/qat/checkpoint/envelope.h"
#include "calib/qat/checkpoint/migration.h"
#include "sdk/format/mapped_file.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
namespace schema = checkpoint_schema;
using envelope::Bytes;

// In the order of schema::ElementType.
constexpr std::array kTypes = {at::kFloat, at::kDouble, at::kChar, at::kInt, at::kLong, at::kBool};

// "line 3, under [weights], was 'bits = 4' and is now 'bits = 8'"
std::string FirstDifference(const std::string& saved, const std::string& current) {
  std::istringstream saved_lines(saved);
  std::istringstream current_lines(current);
  const auto next = [](std::istream& lines) -> std::string {
    std::string line;
    return std::getline(lines, line) ? fmt::format("'{}'", line) : "nothing";
  };
  std::string table;
  for (int number = 1;; ++number) {
    const std::string was = next(saved_lines);
    const std::string is = next(current_lines);
    if (was != is || !saved_lines) {
      return fmt::format("line {}{} was {} and is now {}", number, table, was, is);
    }
    if (was.starts_with("'[")) table = fmt::format(", under {},", was.substr(1, was.size() - 2));
  }
}

Status CheckOrigin(const Origin& saved, const Origin& current) {
  std::string other;
  if (saved.model != current.model) {
    other = "a different model";
  } else if (saved.recipe != current.recipe) {
    // Before the data, whose fingerprint also changes with the loss.
    other = fmt::format("a different recipe: {}", FirstDifference(saved.recipe, current.recipe));
  } else if (saved.data != current.data) {
    other = "different data, labels or preprocessing";
  } else {
    return {};
  }
  return InvalidArgument(fmt::format(
      "the checkpoint was made with {}; resume with the same, or start over without --resume",
      other));
}

// Reads the tensor from the front of `bytes`. Empty if the entry does not fit them.
std::optional<at::Tensor> TakeTensor(const schema::Tensor& entry, Bytes& bytes) {
  const auto type = static_cast<size_t>(entry.type());
  // FlatBuffers checks only that a vector's length is aligned, not its elements.
  const bool is_aligned =
      entry.shape()->size() == 0 ||
      reinterpret_cast<uintptr_t>(entry.shape()->Data()) % alignof(int64_t) == 0;
  if (type >= kTypes.size() || !is_aligned) return std::nullopt;
  const std::vector<int64_t> shape(entry.shape()->begin(), entry.shape()->end());
  auto size = static_cast<int64_t>(c10::elementSize(kTypes[type]));
  for (const int64_t axis : shape) {
    // The strides of an empty tensor must not overflow either.
    if (axis < 0 || __builtin_mul_overflow(size, std::max<int64_t>(axis, 1), &size)) {
      return std::nullopt;
    }
  }
  if (std::ranges::count(shape, 0) > 0) size = 0;
  if (size > std::ssize(bytes)) return std::nullopt;
  at::Tensor tensor = at::empty(shape, kTypes[type]);
  std::ranges::copy(bytes.first(size), static_cast<std::byte*>(tensor.data_ptr()));
  bytes = bytes.subspan(size);
  return tensor;
}

Result<const schema::Header*> VerifyHeader(Bytes bytes) {
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  flatbuffers::Verifier verifier(start,
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!schema::VerifyHeaderBuffer(verifier) || schema::GetHeader(start)->steps() < 0) {
    return envelope::Damaged("its header is malformed");
  }
  return schema::GetHeader(start);
}

Result<const schema::Header*> HeaderOf(Bytes file) {
  TARE_ASSIGN_OR_RETURN(const envelope::Contents contents, envelope::Open(file));
  return VerifyHeader(contents.header);
}

Origin OriginOf(const schema::Header& header) {
  return {header.model()->str(), header.data()->str(), header.recipe()->str()};
}

Status CheckMayBeReplaced(Bytes file) {
  TARE_ASSIGN_OR_RETURN(const schema::Header* header, HeaderOf(file));
  if (header->finished() || header->steps() == 0) return {};
  return InvalidArgument(fmt::format(
      "this is the checkpoint of a run that stopped after {} steps; pass --resume to go "
      "on with it, or delete it to start over",
      header->steps()));
}

Result<Checkpoint> Read(const fs::path& path, const Origin& expected) {
  TARE_ASSIGN_OR_RETURN(const format::MappedFile file, format::MappedFile::Open(path.string()));
  TARE_ASSIGN_OR_RETURN(envelope::Contents contents, envelope::Open(file.bytes()));
  TARE_ASSIGN_OR_RETURN(const schema::Header* verified, VerifyHeader(contents.header));
  const schema::Header& header = *verified;
  Checkpoint checkpoint{
      OriginOf(header), header.steps(), {}, header.finished(), contents.version == 1};
  if (checkpoint.needs_migration) MigrateOrigin(checkpoint.origin, expected);
  TARE_RETURN_IF_ERROR(CheckOrigin(checkpoint.origin, expected));
  for (const schema::Tensor* entry : *header.tensors()) {
    const std::string name = entry->name()->str();
    const std::optional<at::Tensor> tensor = TakeTensor(*entry, contents.tensors);
    if (!tensor || !checkpoint.state.emplace(name, *tensor).second) {
      return envelope::Damaged(fmt::format("tensor '{}' is malformed", name));
    }
  }
  if (!contents.tensors.empty()) return envelope::Damaged("bytes follow its last tensor");
  return checkpoint;
}

}  // namespace

Status WriteCheckpoint(const Checkpoint& checkpoint, const fs::path& path) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<schema::Tensor>> entries;
  // Owns the elements.
  std::vector<at::Tensor> dense;
  std::vector<Bytes> elements;
  for (const auto& [name, tensor] : checkpoint.state) {
    const auto* type = std::ranges::find(kTypes, tensor.scalar_type());
    if (type == kTypes.end() || tensor.layout() != at::kStrided) {
      return InvalidArgument(
          fmt::format("cannot write '{}': tensor '{}' is {}, but a checkpoint takes only dense "
                      "float32, float64, int8, int32, int64 and bool",
                      path.string(), name, tensor.toString()));
    }
    const at::Tensor& kept = dense.emplace_back(tensor.detach().cpu().contiguous());
    elements.emplace_back(static_cast<const std::byte*>(kept.const_data_ptr()), kept.nbytes());
    const std::vector<int64_t> shape = kept.sizes().vec();
    const auto stored_name = builder.CreateString(name);
    entries.push_back(schema::CreateTensor(builder, stored_name,
                                           static_cast<schema::ElementType>(type - kTypes.begin()),
                                           builder.CreateVector(shape)));
  }
  // By length: a caller's fingerprint may hold any byte.
  const auto model = builder.CreateString(checkpoint.origin.model);
  const auto data = builder.CreateString(checkpoint.origin.data);
  const auto recipe = builder.CreateString(checkpoint.origin.recipe);
  builder.Finish(schema::CreateHeader(builder, model, data, recipe, checkpoint.steps,
                                      builder.CreateVector(entries), checkpoint.finished));
  return envelope::Write(
      path, std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())), elements);
}

Result<Checkpoint> ReadCheckpoint(const fs::path& path, const Origin& expected) {
  return At(path.string(), Read(path, expected));
}

std::optional<Origin> ReadCheckpointOrigin(const fs::path& path) {
  const Result<format::MappedFile> file = format::MappedFile::Open(path.string());
  if (!file.ok()) return std::nullopt;
  const Result<const schema::Header*> header = HeaderOf(file->bytes());
  return header.ok() ? std::optional(OriginOf(**header)) : std::nullopt;
}

bool IsCheckpointOfNoStep(const fs::path& path) {
  const Result<format::MappedFile> file = format::MappedFile::Open(path.string());
  if (!file.ok()) return false;
  const Result<const schema::Header*> header = HeaderOf(file->bytes());
  return header.ok() && (*header)->steps() == 0;
}

Status CheckCheckpointPath(const fs::path& path, bool resume) {
  TARE_RETURN_IF_ERROR(OutputFile::Create(path).status());
  std::error_code error;
  if (!fs::exists(path, error) || fs::is_empty(path, error)) {
    if (!resume) return {};
    return InvalidArgument(
        fmt::format("{}: there is no checkpoint to resume; name it with --checkpoint, or start "
                    "without --resume",
                    path.string()));
  }
  TARE_ASSIGN_OR_RETURN(const format::MappedFile file,
                        At(path.string(), format::MappedFile::Open(path.string())));
  if (envelope::IsCheckpoint(file.bytes())) {
    return resume ? Status() : At(path.string(), CheckMayBeReplaced(file.bytes()));
  }
  return InvalidArgument(
      fmt::format("{}: this is not a checkpoint, and training would overwrite it; choose another "
                  "name",
                  path.string()));
}

}  // namespace tare
