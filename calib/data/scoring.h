#ifndef TARE_CALIB_DATA_SCORING_H_
#define TARE_CALIB_DATA_SCORING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

// How a model's output names the class of each sample.
struct Scoring {
  // Besides any states, `outputs` must be one array that holds, for each sample, one vector of two
  // or more scores or the argmax of one; or, `with_labels`, the one score of a binary classifier,
  // which nothing else tells from a regression. Otherwise there are 0 classes.
  static Scoring Of(const Graph& graph, std::span<const Array> outputs, int64_t samples,
                    bool with_labels);

  // From such an array. Of equal scores, the first wins.
  std::vector<int64_t> Predict(const Array& scores) const;

  int64_t classes = 0;
  // Of one score.
  std::optional<float> threshold;
  // The index of that array.
  size_t output = 0;
};

int64_t CountEqual(std::span<const int64_t> a, std::span<const int64_t> b);

}  // namespace tare

#endif  // TARE_CALIB_DATA_SCORING_H_
