#ifndef TARE_CALIB_QAT_CHECKPOINT_CHECKPOINT_H_
#define TARE_CALIB_QAT_CHECKPOINT_CHECKPOINT_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "calib/model/state.h"
#include "sdk/base/errors.h"

namespace tare {

// What a run was started with. Another run can resume it only with the same.
struct Origin {
  std::string model;
  std::string data;
  // As ToToml writes it.
  std::string recipe;
};

struct Checkpoint {
  Origin origin;
  // How many are done.
  int64_t steps = 0;
  State state;
  // Whether those are all.
  bool finished = false;
  // Of one that was read: whether it is of version 1, and so needs MigrateState.
  bool needs_migration = false;
};

// Replaces the file atomically. Equal checkpoints give equal bytes.
Status WriteCheckpoint(const Checkpoint& checkpoint, const std::filesystem::path& path);

// Refuses one of another origin, and says what differs.
Result<Checkpoint> ReadCheckpoint(const std::filesystem::path& path, const Origin& expected);

// Empty if the file is no checkpoint.
std::optional<Origin> ReadCheckpointOrigin(const std::filesystem::path& path);

// Such a one holds no work, so a new run may replace it.
bool IsCheckpointOfNoStep(const std::filesystem::path& path);

// Call this before the work starts. Refuses a path that cannot be written, or that holds
// something other than a checkpoint. Only a run that resumes may find an unfinished one.
Status CheckCheckpointPath(const std::filesystem::path& path, bool resume = false);

}  // namespace tare

#endif  // TARE_CALIB_QAT_CHECKPOINT_CHECKPOINT_H_
