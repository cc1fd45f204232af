// How a program steers training, and what it learns of it. Public; include tare_host.h.
#ifndef TARE_CALIB_API_TRAINING_H_
#define TARE_CALIB_API_TRAINING_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "calib/api/batches.h"

namespace tare {

struct TrainingProgress {
  // Done so far, and in all.
  int64_t steps = 0;
  int64_t total_steps = 0;
  // On the last batch.
  double loss = 0;
  // At the end of an epoch.
  std::optional<double> held_out_loss;
};

struct TrainingOptions {
  // In place of the recipe's.
  Loss loss;
  // Written after each epoch, and on stopping. If empty, none is.
  std::filesystem::path checkpoint;
  // Goes on from the checkpoint.
  bool resume = false;
  // Called after each step. Returning false stops the training.
  std::function<bool(const TrainingProgress&)> on_step;
};

struct TrainingReport {
  // With those before a checkpoint.
  int64_t steps = 0;
  double median_step_ms = 0;
  // By `on_step`, before the last step.
  bool stopped = false;
  // Which it was, such as "distill-kl".
  std::string loss;
  // On the held-out data: before training, and of the model that was kept.
  double first_loss = 0;
  double best_loss = 0;
  // Counted from 1. It is 0 if no epoch gave a better model than there was.
  int64_t best_epoch = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_API_TRAINING_H_
