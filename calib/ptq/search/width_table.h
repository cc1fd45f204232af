#ifndef TARE_CALIB_PTQ_SEARCH_WIDTH_TABLE_H_
#define TARE_CALIB_PTQ_SEARCH_WIDTH_TABLE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "calib/ptq/search/allocation.h"
#include "calib/ptq/search/choices.h"
#include "calib/ptq/search/trace.h"

namespace tare::search {

// What each width of each layer's weights costs: in bytes of the file, and in Quality::noise when
// all else is float.
class WidthTable {
 public:
  // The model is calibrated, and has a file of that size. `recipe` says which widths there are.
  static Result<WidthTable> Measure(Prepared& model, int64_t file_bytes, const Recipe& recipe,
                                    CalibrationData& data);

  const std::vector<Choice>& choices() const { return choices_; }

  // The real file may differ by a few bytes for each layer.
  int64_t FileBytes(const Assignment& assignment) const;
  // With the least sum of errors.
  Result<std::optional<Assignment>> BestWithin(int64_t file_bytes,
                                               std::span<const Assignment> excluded = {}) const;
  // The model with those widths, rounded to nearest, and with its activations' grids as they are.
  Result<Graph> Sketch(const Assignment& assignment) const;

 private:
  // Weights with their grids, and corrected biases.
  using Changes = std::map<ValueId, Value>;

  Status Add(const Choice& choice, const Trace& trace, const Recipe& recipe);

  Graph reference_;
  std::vector<Choice> choices_;
  // Of the file without the weights that have a choice.
  int64_t other_bytes_ = 0;
  // For each choice and width.
  std::vector<std::vector<Option>> options_;
  std::vector<std::vector<Changes>> changes_;
};

}  // namespace tare::search

#endif  // TARE_CALIB_PTQ_SEARCH_WIDTH_TABLE_H_
