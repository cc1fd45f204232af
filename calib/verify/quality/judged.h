#ifndef TARE_CALIB_VERIFY_QUALITY_JUDGED_H_
#define TARE_CALIB_VERIFY_QUALITY_JUDGED_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare {

// A tensor that quality is measured on: an output, a part of one, or the scores before an argmax.
struct JudgedTensor {
  ValueId value = 0;
  std::string name;
  // Among the graph's outputs.
  size_t output = 0;
  // Whether a comparison or an argmax reads it, whose result is all that the output depends on. A
  // few samples may show no flip, but they do show how likely one is.
  bool precedes_decision = false;
  // Whether it comes from weights after a selection, as a voice's audio does after the durations of
  // its sounds. It can be compared only if both models select alike. These come last.
  bool follows_selection = false;
};

// A float graph and those that are placed from it have the same, in the same order.
std::vector<JudgedTensor> FindJudgedTensors(const Graph& graph);
std::vector<ValueId> JudgedValues(const Graph& graph, bool after_selection = true);

// What the user has said of that output.
std::optional<OutputKind> StatedKind(const OutputKinds& kinds, std::string_view output);
// For a closed loop, in which an error of a state counts by what it does to later results.
OutputKinds IgnoringStates(const Graph& graph, OutputKinds kinds);
// Each pattern must match an output, and no output may have two kinds.
Status CheckOutputKinds(const Graph& graph, const OutputKinds& kinds);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_QUALITY_JUDGED_H_
