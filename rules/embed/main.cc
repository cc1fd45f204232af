#include <filesystem>
#include <iostream>
#include <string>

#include "rules/embed/files.h"
#include "rules/embed/generate.h"
#include "rules/embed/spelling.h"
#include "sdk/base/errors.h"

namespace tare::embed {
namespace {

Status Embed(const std::string& path, const std::string& space, const std::string& header_path,
             const std::string& source_path) {
  if (!IsNamespace(space)) {
    return InvalidArgument("'" + space +
                           "' is no C++ namespace; give tare_cc_library a `namespace`, such as "
                           "\"app::classifier\"");
  }
  TARE_ASSIGN_OR_RETURN(const ModelFile file, OpenModel(path));
  TARE_ASSIGN_OR_RETURN(const std::string header,
                        At(path, GenerateHeader(*file.model.root, space)));
  TARE_RETURN_IF_ERROR(Write(header_path, header));
  return Write(source_path, GenerateSource(file.mapping.bytes(), space,
                                           std::filesystem::path(header_path).filename()));
}

}  // namespace
}  // namespace tare::embed

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "Usage: embed MODEL.tare NAMESPACE OUT.h OUT.cc\n";
    return 2;
  }
  const tare::Status status = tare::embed::Embed(argv[1], argv[2], argv[3], argv[4]);
  if (!status.ok()) std::cerr << "error: " << status.message() << '\n';
  return status.ok() ? 0 : 2;
}
