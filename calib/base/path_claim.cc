#include "calib/base/path_claim.h"

#include <fcntl.h>

#include <functional>
#include <string>

namespace tare {

// Saving replaces the file, and would drop a lock on it. So its name picks a byte of its folder,
// which can only be locked for reading.
Result<Descriptor> ClaimPath(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path file =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  Descriptor folder(open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.get() < 0) return folder;
  struct flock lock{.l_type = F_RDLCK,
                    .l_whence = SEEK_SET,
                    .l_start = static_cast<off_t>(std::hash<std::string>()(file.filename()) >> 2),
                    .l_len = 1};
  if (fcntl(folder.get(), F_OFD_SETLK, &lock) != 0) return folder;
  lock.l_type = F_WRLCK;
  if (fcntl(folder.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return folder;
  return InvalidArgument(path.string() +
                         ": another run is using this file; wait for it, or choose another name");
}

}  // namespace tare
