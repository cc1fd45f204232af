#ifndef TARE_CALIB_DATA_ARRAYS_NPZ_H_
#define TARE_CALIB_DATA_ARRAYS_NPZ_H_

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "calib/data/arrays/npy.h"
#include "calib/data/arrays/stored_array.h"
#include "sdk/base/errors.h"

namespace tare {

struct NpzMember {
  // Without ".npy".
  std::string name;
  // Reads its header. An open array holds the state of a decompressor.
  std::function<Result<StoredArray>(Holding)> open;
};

Result<std::vector<NpzMember>> ListNpz(const std::filesystem::path& path);

// Opens every array in a .npz file.
Result<ArrayFile> OpenNpz(const std::filesystem::path& path, Holding holding = Holding::kSamples);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_NPZ_H_
