#include "models/graph/states.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace tare {
namespace {

std::string InLowerCase(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return name;
}

bool IsNamedLikeState(const Port& port) {
  const std::string name = InLowerCase(port.name);
  return std::ranges::any_of(std::array{"state", "cache", "hidden"},
                             [&](const char* word) { return name.find(word) != name.npos; });
}

// The letters that two names share at their starts and at their ends.
int64_t Likeness(const std::string& a, const std::string& b) {
  return (std::ranges::mismatch(a, b).in1 - a.begin()) +
         (std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
}

}  // namespace

bool IsStateInput(const Graph& graph, size_t input) {
  return std::ranges::count(graph.states, input, &Recurrence::input) > 0;
}

bool IsStateOutput(const Graph& graph, size_t output) {
  return std::ranges::count(graph.states, output, &Recurrence::output) > 0;
}

std::vector<size_t> FindResults(const Graph& graph) {
  std::vector<size_t> results;
  std::vector<size_t> states;
  for (size_t i = 0; i < graph.outputs.size(); ++i)
    (IsStateOutput(graph, i) ? states : results).push_back(i);
  return results.empty() ? states : results;
}

const Port& FirstResult(const Graph& graph) { return graph.outputs[FindResults(graph)[0]]; }

bool CanTie(const Graph& graph, Recurrence state) {
  const Value& input = graph.values[graph.inputs[state.input].value];
  const Value& output = graph.values[graph.outputs[state.output].value];
  return input.type == output.type && input.shape == output.shape;
}

std::vector<Recurrence> FindLikelyStates(const Graph& graph) {
  std::vector<Recurrence> likely;
  // The first input is the signal, and the first output the result, unless their names say not.
  const auto may_be_state = [](std::span<const Port> ports, uint32_t index) {
    return ports.size() > 1 && (index > 0 || IsNamedLikeState(ports[0]));
  };
  for (uint32_t input = 0; input < graph.inputs.size(); ++input) {
    if (IsStateInput(graph, input) || !may_be_state(graph.inputs, input)) continue;
    std::vector<uint32_t> fitting;
    for (uint32_t output = 0; output < graph.outputs.size(); ++output) {
      if (!IsStateOutput(graph, output) && may_be_state(graph.outputs, output) &&
          CanTie(graph, {input, output}) &&
          std::ranges::count(likely, output, &Recurrence::output) == 0)
        fitting.push_back(output);
    }
    if (fitting.empty()) continue;
    const auto likeness = [&](uint32_t output) {
      return Likeness(graph.inputs[input].name, graph.outputs[output].name);
    };
    likely.push_back({input, *std::ranges::max_element(fitting, {}, likeness)});
  }
  return likely;
}

}  // namespace tare
