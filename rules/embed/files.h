// What the rules' programs read and write.
#ifndef TARE_RULES_EMBED_FILES_H_
#define TARE_RULES_EMBED_FILES_H_

#include <string>

#include "sdk/base/errors.h"
#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"
#include "sdk/format/verify.h"

namespace tare::embed {

struct ModelFile {
  format::MappedFile mapping;
  format::VerifiedModel model;
};

// Refuses a file that no device would run.
Result<ModelFile> OpenModel(const std::string& path);

Status Write(const std::string& path, const std::string& text);

}  // namespace tare::embed

#endif  // TARE_RULES_EMBED_FILES_H_
