#include "rules/embed/files.h"

#include <fstream>
#include <utility>

#include "sdk/format/verify.h"

namespace tare::embed {

Result<ModelFile> OpenModel(const std::string& path) {
  TARE_ASSIGN_OR_RETURN(format::MappedFile file, At(path, format::MappedFile::Open(path)));
  TARE_ASSIGN_OR_RETURN(format::VerifiedModel model, At(path, format::Verify(file.bytes())));
  if (format::IsSimulateOnly(*model.root)) {
    return Unsupported(path + ": no device can run it; make it without --simulate-only");
  }
  return ModelFile{std::move(file), std::move(model)};
}

Status Write(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  file << text;
  file.close();
  return file ? Status() : IoError("cannot write " + path);
}

}  // namespace tare::embed
