#ifndef TARE_SDK_FORMAT_VERIFY_H_
#define TARE_SDK_FORMAT_VERIFY_H_

#include <cstddef>
#include <span>

#include "sdk/base/errors.h"
#include "sdk/format/migration.h"
#include "sdk/format/reader.h"

namespace tare::format {

// Whether the header can be read, so that checksum.h takes these bytes. They must
// be 8-byte aligned.
bool HasHeader(std::span<const std::byte> file);

// A model of today's version.
struct VerifiedModel {
  // It points into the file, or else into `migrated`.
  const schema::Model* root = nullptr;
  flatbuffers::DetachedBuffer migrated;
};

// Checks the checksum, the version, the FlatBuffers structure and then the
// meaning: indices, types, scales, the kernels' limits, and the shapes at the
// default sizes. `file` must be 8-byte aligned.
Result<VerifiedModel> Verify(std::span<const std::byte> file, Migration migrate = Migrate);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_VERIFY_H_
