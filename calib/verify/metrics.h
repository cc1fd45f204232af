#ifndef TARE_CALIB_VERIFY_METRICS_H_
#define TARE_CALIB_VERIFY_METRICS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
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

// How a model's output names the class of each sample.
struct Scoring {
  // `outputs` must be one array that holds, for each sample, one vector of two or more scores or
  // the argmax of one; or, `with_labels`, the one score of a binary classifier, which nothing else
  // tells from a regression. Otherwise there are 0 classes.
  static Scoring Of(const Graph& graph, std::span<const Array> outputs, int64_t samples,
                    bool with_labels);

  // From such an array. Of equal scores, the first wins.
  std::vector<int64_t> Predict(const Array& scores) const;

  int64_t classes = 0;
  // Of one score.
  std::optional<float> threshold;
};

int64_t CountEqual(std::span<const int64_t> a, std::span<const int64_t> b);

// Says why the data has no labels, if it has none. `otherwise` is what to do without them.
Status RequireLabels(const DataLayout& layout, std::string_view otherwise);

// Whether the data's classes are the model's. `indices` say which samples the labels belong to.
Status CheckLabels(std::span<const int64_t> labels, std::span<const int64_t> indices,
                   int64_t classes, const Dataset& data);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_METRICS_H_
