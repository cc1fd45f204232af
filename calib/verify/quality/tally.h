#ifndef TARE_CALIB_VERIFY_QUALITY_TALLY_H_
#define TARE_CALIB_VERIFY_QUALITY_TALLY_H_

#include <span>
#include <utility>
#include <vector>

#include "calib/verify/quality/gauge.h"

namespace tare {

// Adds up the errors of one judged tensor, in memory that grows by only a few numbers a sample.
class Tally {
 public:
  explicit Tally(Gauge gauge) : gauge_(std::move(gauge)) {}

  const Gauge& gauge() const { return gauge_; }

  // Both are batches of calls on the host. `samples` are their indices in the data, or empty.
  void Add(const at::Tensor& wanted, const at::Tensor& actual, std::span<const int64_t> samples);

  std::vector<QualityCheck> Checks() const;
  // Each sample, in the aspect that the tensor's kind is about.
  std::vector<Quality::Sample> Samples() const;

 private:
  struct Ratio {
    double error = 0;
    double unit = 0;
  };
  struct SampleSums {
    int64_t index = 0;
    // Of squares.
    Ratio values;
    // In the aspect of its kind, if that is not kValues.
    Ratio own;
  };

  bool checks_values() const;
  QualityCheck Check(QualityCheck::Aspect aspect, Ratio ratio) const;
  QualityCheck OwnCheck(const SampleSums& sums) const;
  SampleSums Total() const;

  Gauge gauge_;
  std::vector<SampleSums> samples_;
  // Of squares.
  at::Tensor column_errors_;
  int64_t rows_ = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_QUALITY_TALLY_H_
