#ifndef TARE_CALIB_PTQ_SEARCH_WIDTH_SEARCH_H_
#define TARE_CALIB_PTQ_SEARCH_WIDTH_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "calib/base/interface/method_outcome.h"
#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"

// Chooses the width of each layer's weights.
namespace tare::search {

// A calibrated model.
struct Candidate {
  std::unique_ptr<Prepared> model;
  std::vector<MethodOutcome> methods;
  std::vector<std::byte> file;
};

// What a search needs of whoever has the model and its data.
class CandidateBuilder {
 public:
  virtual ~CandidateBuilder() = default;

  virtual Result<Candidate> Build(const Recipe& recipe) = 0;
  // Higher is better. It ranks candidates of about one size.
  virtual Result<double> Score(Candidate& candidate) = 0;
  // The points of accuracy that it loses against the float model.
  virtual Result<double> Drop(const Candidate& candidate) = 0;
};

struct Budget {
  std::optional<int64_t> bytes;
  std::optional<double> drop;
};

struct Found {
  // Its model's recipe has a rule for each width that was chosen.
  Candidate candidate;
  // If the budget has one.
  std::optional<double> drop;
  int64_t candidates_built = 0;
};

// The best model within a size, or the smallest within a drop. Both are measured on the model that
// is returned. If the budget is impossible, the error gives the nearest that is not.
Result<Found> SearchWidths(const Graph& float_graph, const Recipe& recipe, const Budget& budget,
                           CalibrationData& data, CandidateBuilder& builder);

}  // namespace tare::search

#endif  // TARE_CALIB_PTQ_SEARCH_WIDTH_SEARCH_H_
