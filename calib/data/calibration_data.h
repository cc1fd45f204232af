#ifndef TARE_CALIB_DATA_CALIBRATION_DATA_H_
#define TARE_CALIB_DATA_CALIBRATION_DATA_H_

#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "calib/base/interface/worker_group.h"
#include "calib/data/feeder.h"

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

// The samples of a data set that calibration uses. They can be read any number of times.
class CalibrationData {
 public:
  // Which samples a method gets that needs only a few.
  enum class Few : uint8_t { kSpread, kFirst };

  // `where` names the data in errors.
  CalibrationData(std::shared_ptr<Feeder> feeder, std::vector<int64_t> samples, std::string where,
                  Few few = Few::kSpread)
      : feeder_(std::move(feeder)),
        samples_(std::move(samples)),
        where_(std::move(where)),
        few_(few) {}

  // The whole of a data set that is bound to the graph's inputs, `batch_size` samples at a time.
  static Result<CalibrationData> Of(const Graph& graph, std::unique_ptr<Dataset> dataset,
                                    int64_t batch_size, std::string where, Few few = Few::kSpread);

  Feeder& feeder() const { return *feeder_; }
  const std::vector<int64_t>& samples() const { return samples_; }
  // Others, which only measure the result. There may be none.
  const std::vector<int64_t>& unseen() const { return unseen_; }
  const std::string& where() const { return where_; }

  // Keeps up to `count` of the samples, spread over all. Some of the rest become unseen(). If those
  // are too few, the share that is `held_out` from calibration serves; or else, with `sets_aside`,
  // calibration gets fewer. Of streams it keeps several steps for each of `count`, and the unseen
  // ones are clips.
  void Draw(int64_t count, uint64_t seed, double held_out, bool sets_aside);
  // From both sets. The indices ascend.
  void Drop(std::span<const int64_t> samples);

  // The unseen ones, or else some of the others.
  std::vector<int64_t> MeasuredSamples() const {
    return unseen_.empty() ? Select({.most = MostMeasured()}) : unseen_;
  }
  // Three engines run each sample, which for all of many large ones takes longer than calibrating.
  int64_t MostMeasured() const;

  std::vector<int64_t> Select(const Selection& selection) const;
  // `activity` names the progress.
  Status ForEach(const Selection& selection, const std::string& activity,
                 const Feeder::Consumer& consume) {
    return feeder_->ForEachBatch(Select(selection), activity, consume, selection.shard);
  }

 private:
  std::shared_ptr<Feeder> feeder_;
  std::vector<int64_t> samples_;
  std::vector<int64_t> unseen_;
  std::string where_;
  Few few_;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_CALIBRATION_DATA_H_
