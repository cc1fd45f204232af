#ifndef TARE_CALIB_REPORT_METRICS_H_
#define TARE_CALIB_REPORT_METRICS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

// Beyond this SQNR, float32 itself rounds. It stands for infinity, which JSON lacks.
inline constexpr double kMostDb = 120;

// How close values are to their references, over all that were added.
class Closeness {
 public:
  void Add(std::span<const float> references, std::span<const float> values);

  // Infinite if nothing differs, and never NaN or below -kMostDb.
  double SqnrDb() const;
  double Cosine() const;
  double EqualShare() const { return static_cast<double>(equal_) / static_cast<double>(count_); }

 private:
  double reference_energy_ = 0;
  double energy_ = 0;
  double error_energy_ = 0;
  double product_ = 0;
  int64_t equal_ = 0;
  int64_t count_ = 0;
};

// The number of classes, if `outputs` is one array that holds one vector of two
// or more scores for each sample, or the argmax of one. Otherwise 0.
int64_t CountClasses(const Graph& graph, std::span<const Array> outputs, int64_t samples);

// From such an array. Of equal scores, the first wins.
std::vector<int64_t> Predict(const Array& scores);

int64_t CountEqual(std::span<const int64_t> a, std::span<const int64_t> b);

// `indices` say which samples the labels belong to.
Status CheckLabels(std::span<const int64_t> labels, std::span<const int64_t> indices,
                   int64_t classes, const Dataset& data);

}  // namespace tare

#endif  // TARE_CALIB_REPORT_METRICS_H_
