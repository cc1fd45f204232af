#include "calib/qat/checkpoint/migration.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tare {
namespace {

// Where the name of an entry holds the index of a node.
struct NodeIndex {
  size_t index = 0;
  size_t begin = 0;
  size_t end = 0;
};

std::optional<NodeIndex> FindNodeIndex(std::string_view key) {
  // A name comes in quotes, and may hold anything.
  const std::string_view unquoted = key.substr(0, key.find('\''));
  NodeIndex found{.begin = unquoted.find_first_of("0123456789")};
  if (found.begin == std::string_view::npos) return std::nullopt;
  found.end =
      std::from_chars(&key[found.begin], key.data() + key.size(), found.index).ptr - key.data();
  return found;
}

Status OfAnotherModel() {
  return InvalidArgument(
      "the checkpoint was made with a different model; resume with the same, or start over without "
      "--resume");
}

// From old indices to new. The layers with weights have kept their names and their order.
Result<std::map<size_t, size_t>> MatchLayers(const State& saved, const Graph& graph) {
  std::map<size_t, std::string> labels;
  for (const auto& [key, tensor] : saved) {
    const std::optional<NodeIndex> found = FindNodeIndex(key);
    if (found && found->end < key.size()) labels[found->index] = key.substr(found->end);
  }
  std::map<size_t, size_t> matches;
  auto next = graph.nodes.begin();
  for (const auto& [index, label] : labels) {
    next = std::find_if(next, graph.nodes.end(), [&](const Node& node) {
      return HasWeights(node.op) && fmt::format(" ('{}')", node.name) == label;
    });
    if (next == graph.nodes.end()) return OfAnotherModel();
    matches[index] = next++ - graph.nodes.begin();
  }
  return matches;
}

// Training moves weights, but not so far that they forget where they came from.
bool HasRelatedWeights(const State& state, const State& start) {
  int64_t balance = 0;
  for (const auto& [key, original] : start) {
    if (!key.starts_with("now/the weights")) continue;
    const auto trained = state.find(key);
    if (trained == state.end() || trained->second.sizes() != original.sizes()) return false;
    const at::Tensor& weights = trained->second;
    const at::Tensor cosine =
        weights.mul(original).sum().div(weights.square().sum().mul(original.square().sum()).sqrt());
    balance += cosine.item<double>() < 0.5 ? -1 : 1;
  }
  return balance >= 0;
}

}  // namespace

void MigrateOrigin(Origin& saved, const Origin& expected) {
  // The checksum of the file given to --init follows it, and still counts.
  saved.model.replace(0, saved.model.find(' '), expected.model.substr(0, expected.model.find(' ')));
  // No recipe could do these things then, so none had to say that it does not.
  std::map<size_t, std::string_view> lines;
  for (const std::string_view line : {"quality.repair = false\n", "training.adaptive = false\n"})
    lines[expected.recipe.find(line)] = line;
  for (const auto& [place, line] : lines) {
    if (place <= saved.recipe.size()) saved.recipe.insert(place, line);
  }
}

Result<State> MigrateState(const State& saved, const State& start, const Prepared& model) {
  const Graph& graph = model.graph();
  TARE_ASSIGN_OR_RETURN(const auto layers, MatchLayers(saved, graph));
  State state;
  for (const auto& [old_key, tensor] : saved) {
    std::string key = old_key;
    if (const std::optional<NodeIndex> found = FindNodeIndex(key)) {
      if (!layers.contains(found->index)) continue;
      key.replace(found->begin, found->end - found->begin, std::to_string(layers.at(found->index)));
    }
    state[key] = tensor;
  }
  if (!HasRelatedWeights(state, start)) return OfAnotherModel();

  // A sum was a mean and a table, and a maximum a pool, so a quantizer of the same name had another
  // job.
  const auto producers = FindProducers(graph);
  for (const TensorQuantizer& quantizer : model.quantizers()) {
    const bool is_reduced = std::ranges::any_of(quantizer.plan().values, [&](ValueId id) {
      return producers[id] && As<Reduce>(graph.nodes[*producers[id]].op) != nullptr;
    });
    const std::string ending = fmt::format(" of '{}'", quantizer.plan().name);
    if (is_reduced)
      std::erase_if(state, [&](const auto& entry) { return entry.first.ends_with(ending); });
  }
  state.insert(start.begin(), start.end());
  return state;
}

}  // namespace tare
