#ifndef TARE_CALIB_DATA_CALIBRATION_DATA_H_
#define TARE_CALIB_DATA_CALIBRATION_DATA_H_

#include <ATen/core/Tensor.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "calib/base/interface/worker_group.h"
#include "sdk/base/errors.h"

namespace tare {

// Some of the calibration samples.
struct Selection {
  // The share that is held out, and whether this is that share or the rest.
  double share = 0;
  bool held_out = false;
  int64_t most = INT64_MAX;
  Shard shard;
  // Whether the `most` are the largest samples, and not spread over all.
  bool largest = false;

  // Multiples of the golden ratio spread evenly, and follow no period that the data may have. The
  // first sample is never held out, and with any share the second is.
  bool Includes(int64_t position) const {
    const double phase = std::fmod(static_cast<double>(position - 1) * std::numbers::phi, 1);
    return (position > 0 && phase < share) == held_out;
  }

  Selection AtMost(int64_t samples) const { return {share, held_out, samples, shard}; }
};

// A batch, as Prepared::Run takes it.
struct Calls {
  std::vector<at::Tensor> inputs;
  std::vector<int64_t> first_samples;
  // Starts an error about the batch.
  std::string where;
};

// Samples that can be read any number of times, a batch at a time.
class CalibrationData {
 public:
  using Consumer = std::function<Status(const Calls&)>;

  virtual ~CalibrationData() = default;

  // The tensors are valid during the consumer's call. `activity` may label a progress bar.
  virtual Status ForEach(const Selection& selection, const std::string& activity,
                         const Consumer& consume) = 0;
};

// Batches that are in memory.
class StoredCalls : public CalibrationData {
 public:
  explicit StoredCalls(std::vector<std::vector<at::Tensor>> batches)
      : batches_(std::move(batches)) {}

  Status ForEach(const Selection& selection, const std::string& activity,
                 const Consumer& consume) override;

 private:
  std::vector<std::vector<at::Tensor>> batches_;
};

// Takes a selection from batches that can only be read in order.
class CallPicker {
 public:
  explicit CallPicker(const Selection& selection) : selection_(selection) {}

  bool has_enough() const { return picked_ >= selection_.most; }
  // Shows the consumer the selected calls of the next batch, if it has any.
  Status Pick(std::span<const at::Tensor> batch, std::string where,
              const CalibrationData::Consumer& consume);

 private:
  Selection selection_;
  int64_t position_ = 0;
  int64_t picked_ = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_CALIBRATION_DATA_H_
