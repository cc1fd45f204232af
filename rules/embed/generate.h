// The two files of a tare_cc_library. `space` is their namespace.
#ifndef TARE_RULES_EMBED_GENERATE_H_
#define TARE_RULES_EMBED_GENERATE_H_

#include <cstddef>
#include <span>
#include <string>

#include "sdk/base/errors.h"
#include "sdk/format/reader.h"

namespace tare::embed {

// The model must have been verified. What this declares is public: see docs/reference/bazel.md.
Result<std::string> GenerateHeader(const schema::Model& model, const std::string& space);

// `header` is the name of the header beside it.
std::string GenerateSource(std::span<const std::byte> file, const std::string& space,
                           const std::string& header);

}  // namespace tare::embed

#endif  // TARE_RULES_EMBED_GENERATE_H_
