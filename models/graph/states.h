#ifndef TARE_MODELS_GRAPH_STATES_H_
#define TARE_MODELS_GRAPH_STATES_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "models/graph/graph.h"

namespace tare {

// These take an index among the graph's inputs or outputs.
bool IsStateInput(const Graph& graph, size_t input);
bool IsStateOutput(const Graph& graph, size_t output);

// The outputs that an app reads: those that are no states, or else all. There is at least one.
std::vector<size_t> FindResults(const Graph& graph);
const Port& FirstResult(const Graph& graph);
inline bool HasOneResult(const Graph& graph) { return FindResults(graph).size() == 1; }

// Whether the output has the input's type and shape.
bool CanTie(const Graph& graph, Recurrence state);

// The pairs that are not tied, but look like states.
std::vector<Recurrence> FindLikelyStates(const Graph& graph);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_STATES_H_
