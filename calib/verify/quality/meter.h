#ifndef TARE_CALIB_VERIFY_QUALITY_METER_H_
#define TARE_CALIB_VERIFY_QUALITY_METER_H_

#include <span>
#include <utility>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "calib/verify/quality/tally.h"
#include "models/graph/graph.h"

namespace tare {

// Measures the Quality of a model from the values of its judged tensors.
class QualityMeter {
 public:
  // It learns its gauges from the first samples. The graph must outlive it.
  QualityMeter(const Graph& float_graph, OutputKinds kinds)
      : graph_(&float_graph), kinds_(std::move(kinds)) {}
  explicit QualityMeter(std::span<const Gauge> gauges) : tallies_(gauges.begin(), gauges.end()) {}

  // A batch of calls for each of JudgedValues, on any device; the last may be left out. `samples`
  // are their indices in the data.
  void Add(std::span<const at::Tensor> wanted, std::span<const at::Tensor> actual,
           std::span<const int64_t> samples = {});

  Quality Finish();
  // After Finish.
  std::vector<Gauge> gauges() const;

 private:
  void Learn();

  // Null once it has gauges.
  const Graph* graph_ = nullptr;
  OutputKinds kinds_;
  // The batches that wait for the gauges.
  std::vector<std::vector<at::Tensor>> wanted_;
  std::vector<std::vector<at::Tensor>> actual_;
  std::vector<std::vector<int64_t>> samples_;
  int64_t waiting_calls_ = 0;
  int64_t waiting_values_ = 0;
  std::vector<Tally> tallies_;
};

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_QUALITY_METER_H_
