#ifndef TARE_CALIB_DATA_COMPARED_H_
#define TARE_CALIB_DATA_COMPARED_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/graph/graph.h"

// Finds the tensors that a loss looks at, in a float graph or in one placed from it.
namespace tare {

// Whether the model has one output besides its states, with one vector of scores for each sample.
bool GivesScores(const Graph& graph);

// Whether those are known to be the scores of classes: by a softmax, or by their name. A
// softmax loss would not notice the outputs of a regression all drifting together.
bool IsClassifier(const Graph& graph);

// Whether its first output is that of a sigmoid, whose input is LogitsOf.
bool EndsInSigmoid(const Graph& graph);

// Whether LogitsOf is made of probabilities after all, such as by a mean of sigmoids.
bool HidesLogits(const Graph& graph);

// For a model that gives one number for each sample: above what that means class 1 of two. Empty
// unless the number is a logit or a sigmoid's probability.
std::optional<float> ThresholdOf(const Graph& graph);

// The input of the softmax, sigmoid or argmax that the model ends in, or else its first output.
ValueId LogitsOf(const Graph& graph);

// The parts of all outputs.
std::vector<ValueId> ImitatedTensors(const Graph& graph);

// What a classifier's head reads: the input of its last mean, or else of its last layer with
// weights. Empty if no weights come before that.
std::optional<ValueId> FeaturesOf(const Graph& graph);

struct NamedTensors {
  std::vector<ValueId> in_float;
  std::vector<ValueId> in_placed;
};

// The outputs of the layers whose name, or whose output's name, matches a pattern.
Result<NamedTensors> FindNamedTensors(const Graph& float_graph, const Graph& placed,
                                      std::span<const std::string> patterns);

}  // namespace tare

#endif  // TARE_CALIB_DATA_COMPARED_H_
