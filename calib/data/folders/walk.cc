#include "calib/data/folders/walk.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <utility>

namespace tare {
namespace {

namespace fs = std::filesystem;

bool IsLitter(const std::string& name) {
  constexpr std::array kNames{"#recycle",
                              "#snapshot",
                              "$RECYCLE.BIN",
                              "@__thumb",
                              "@eaDir",
                              "@Recycle",
                              "@SynoResource",
                              "__MACOSX",
                              "__pycache__",
                              "desktop.ini",
                              "lost+found",
                              "RECYCLER",
                              "System Volume Information",
                              "Thumbs.db"};
  return name.starts_with('.') || std::ranges::any_of(kNames, [&](const char* known) {
           return strcasecmp(name.c_str(), known) == 0;
         });
}

// `open` are the folders that are being listed, to notice a link back to one.
Status AddFiles(const fs::path& folder, const std::string& prefix, std::vector<fs::path> open,
                std::vector<std::string>& files) {
  std::error_code error;
  for (const fs::path& above : open) {
    if (fs::equivalent(above, folder, error)) return {};
  }
  open.push_back(folder);
  TARE_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListEntries(folder));
  for (const std::string& name : names) {
    if (fs::is_directory(folder / name, error)) {
      TARE_RETURN_IF_ERROR(AddFiles(folder / name, prefix + name + '/', open, files));
    } else {
      files.push_back(prefix + name);
    }
  }
  return {};
}

}  // namespace

Result<std::vector<std::string>> ListEntries(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    std::string name = it->path().filename().string();
    if (!IsLitter(name)) names.push_back(std::move(name));
  }
  if (error) return IoError(fmt::format("cannot list '{}': {}", folder.string(), error.message()));
  std::ranges::sort(names);
  return names;
}

Result<std::vector<std::string>> ListFiles(const fs::path& folder) {
  std::vector<std::string> files;
  TARE_RETURN_IF_ERROR(AddFiles(folder, "", {}, files));
  return files;
}

}  // namespace tare
