// The bytes around a checkpoint's contents, which say whether it is whole.
#ifndef TARE_CALIB_QAT_CHECKPOINT_ENVELOPE_H_
#define TARE_CALIB_QAT_CHECKPOINT_ENVELOPE_H_

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

#include "sdk/base/errors.h"

namespace tare::envelope {

using Bytes = std::span<const std::byte>;

struct Contents {
  // At a multiple of 8 bytes from the file's start.
  Bytes header;
  Bytes tensors;
  uint32_t version = 0;
};

// Replaces the file atomically.
Status Write(const std::filesystem::path& path, Bytes header, std::span<const Bytes> tensors);

// Whether the file starts like a checkpoint, as far as it goes.
bool IsCheckpoint(Bytes file);

// Checks the kind, the version, the size and the checksum.
Result<Contents> Open(Bytes file);

Status Damaged(std::string_view how);

}  // namespace tare::envelope

#endif  // TARE_CALIB_QAT_CHECKPOINT_ENVELOPE_H_
