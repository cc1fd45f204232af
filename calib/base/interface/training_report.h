// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_TRAINING_REPORT_H_
#define TARE_CALIB_BASE_INTERFACE_TRAINING_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>

namespace tare {

struct TrainingReport {
  // With those before a checkpoint.
  int64_t steps = 0;
  // Those that were completed.
  int64_t epochs = 0;
  double median_step_ms = 0;
  // By `on_step`, before the last step.
  bool stopped = false;
  // Whether Tare shortened the run, since it had stopped gaining.
  bool shortened = false;
  // Of the learning rates that it began with, the share that was left after all cuts.
  double rate_share = 1;
  // Such as "distill-kl".
  std::string loss_name;
  // Before training, and of the model that was kept.
  double initial_held_out_loss = 0;
  double best_held_out_loss = 0;
  // Counted from 1. It is 0 if no epoch gave a better model than there was.
  int64_t best_epoch = 0;
};

struct EpochScores {
  // The mean over its steps. The first entry of a history is from before training, and has none.
  std::optional<double> loss;
  double held_out_loss = 0;
  // What the metric command printed.
  std::optional<double> metric;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_TRAINING_REPORT_H_
