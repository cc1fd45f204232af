#include "calib/data/dataset.h"

#include <algorithm>
#include <utility>

#include "calib/data/arrays/array_dataset.h"
#include "calib/data/arrays/array_files.h"
#include "calib/data/arrays/idx.h"
#include "calib/data/folders/folder.h"
#include "calib/data/folders/joined_dataset.h"
#include "calib/data/images/decode.h"
#include "calib/data/images/image_dataset.h"
#include "calib/data/sound/sound_dataset.h"
#include "calib/data/sound/sound_file.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

Result<std::unique_ptr<Dataset>> OpenByName(const fs::path& path, std::span<const DataInput> inputs,
                                            const DataOptions& options) {
  TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenArrays(path, Holding::kSamples));
  return MakeArrayDataset(path.string(), std::move(file), inputs, options);
}

Result<std::unique_ptr<Dataset>> OpenFileOfArrays(const fs::path& path,
                                                  std::span<const DataInput> inputs,
                                                  const DataOptions& options) {
  std::vector<DataPart> parts = UnnamedParts(path);
  if (parts.empty() || inputs.size() > 1) return OpenByName(path, inputs, options);
  auto joined = JoinParts(
      path.string(), std::move(parts),
      {.notes = {"its unnamed arrays are all taken as samples, in their order"}}, inputs, options);
  if (joined.ok()) return joined;
  auto one = OpenByName(path, inputs, options);
  return one.ok() ? std::move(one) : std::move(joined);
}

Result<std::unique_ptr<Dataset>> Open(const fs::path& path, std::span<const DataInput> inputs,
                                      const DataOptions& options) {
  if (inputs.empty()) return InvalidArgument("the model has no input to feed");
  if (HasImageContent(path)) {
    return MakeImageDataset({.files = {path.string()}}, inputs, options.threads);
  }
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    return HasSoundExtension(path) ? MakeSoundDataset({.files = {path.string()}}, inputs, options)
                                   : OpenFileOfArrays(path, inputs, options);
  }
  if (const std::vector<fs::path> sets = FindIdxImages(path); !sets.empty()) {
    TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenIdxSplit(sets, options.split));
    return MakeArrayDataset(path.string(), std::move(file), inputs, options);
  }
  TARE_ASSIGN_OR_RETURN(
      FileList list,
      ListFolder(path, /*expects_images=*/inputs[0].preprocessing.has_value(), options));
  if (std::ranges::count(list.files, "labels.npy") > 0) {
    return InvalidArgument(
        "each array of a folder holds samples, but there is a labels.npy; save it with them, as "
        "numpy.savez(file, samples, labels=labels) does");
  }
  if (HasArrayExtension(list.files[0]))
    return JoinParts(path.string(), PartsOf(list, OpenArrays), list, inputs, options);
  if (HasSoundExtension(list.files[0])) return MakeSoundDataset(std::move(list), inputs, options);
  return MakeImageDataset(std::move(list), inputs, options.threads);
}

}  // namespace

Result<std::unique_ptr<Dataset>> OpenDataset(const fs::path& path,
                                             std::span<const DataInput> inputs,
                                             const DataOptions& options) {
  return At(path.string(), Open(path, inputs, options));
}

}  // namespace tare
