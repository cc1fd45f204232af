#include "calib/api/size_curve.h"

#include <cmath>
#include <utility>
#include <vector>

#include "calib/ptq/call_cost.h"
#include "calib/ptq/search/width_table.h"
#include "models/quant/precision.h"

namespace tare {

Result<std::optional<SizeCurve>> MeasureSizeCurve(Prepared& model, std::span<const std::byte> file,
                                                  ModelBuilder& builder) {
  constexpr int kSteps = 6;
  constexpr double kMultiplyAddsPerPoint = 1e11;
  Recipe open = model.recipe();
  for (Rule& rule : open.rules) rule.weights.bits.reset();
  // At 8 bits, the device has no such grid.
  if (!open.weights.candidates && open.weights.grid == GridKind::kUniform) {
    open.weights.candidates = {2, 3, 4, 5, 6, 7};
  }
  if (model.init_checksum() != 0 || IsSimulateOnly(model.graph()) ||
      search::FindChoices(model.graph(), open).empty()) {
    return std::optional<SizeCurve>();
  }
  CalibrationData& data = builder.data();
  TARE_ASSIGN_OR_RETURN(const auto table,
                        search::WidthTable::Measure(model, std::ssize(file), open, data));
  TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(model.float_graph(), data));
  const int64_t samples = cost.CallsWithin(kMultiplyAddsPerPoint, 32, 2000);
  TARE_ASSIGN_OR_RETURN(const Accuracy own, builder.AccuracyOf(file, samples));
  SizeCurve curve{own.measure, own.samples, own.of_float, {std::ssize(file), own.value}};

  const auto smallest =
      static_cast<double>(table.FileBytes(search::Assignment(table.choices().size())));
  const auto largest =
      static_cast<double>(table.FileBytes(search::Uniform(table.choices(), kMostBits)));
  std::optional<search::Assignment> previous;
  for (int step = 0; step <= kSteps; ++step) {
    const double bytes =
        smallest * std::pow(largest / smallest, static_cast<double>(step) / kSteps);
    TARE_ASSIGN_OR_RETURN(const auto assignment, table.BestWithin(std::llround(bytes)));
    if (!assignment || std::exchange(previous, assignment) == assignment) continue;
    TARE_ASSIGN_OR_RETURN(const Graph sketch, table.Sketch(*assignment));
    TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> other, builder.FileOf(sketch));
    TARE_ASSIGN_OR_RETURN(const Accuracy score, builder.AccuracyOf(other, samples));
    curve.points.push_back({std::ssize(other), score.value});
  }
  return std::optional(std::move(curve));
}

}  // namespace tare
