#ifndef TARE_SDK_FORMAT_MIGRATION_H_
#define TARE_SDK_FORMAT_MIGRATION_H_

#include <cstddef>
#include <span>

#include "sdk/base/errors.h"
#include "sdk/format/reader.h"

// Version 1 held integers as floats, and runs as version 2 does otherwise. The structure of the
// file must have been verified.
namespace tare::format {

// Whether it is of version 1, and has such integers.
bool NeedsMigration(const schema::Model& model);

// Returns a copy in which ports, indices and positions are integers, with a Cast between each of
// them and the old float tensor. So every result stays the same. The copy has no checksum.
Result<flatbuffers::DetachedBuffer> Migrate(std::span<const std::byte> file);

// An app whose models need none can leave it out.
using Migration = decltype(&Migrate);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_MIGRATION_H_
