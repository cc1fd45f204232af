#include "calib/data/tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "models/quant/parts.h"

namespace tare {
namespace {

// With a key-value cache, the mask also covers the past, and so has a length of its own. An
// encoder's mask shares its length with another input.
bool Masks(const Graph& graph, const Port& input, const Shape& positions) {
  if (!graph.values[input.value].holds_integers() || input.name.find("mask") == std::string::npos)
    return false;
  const Shape& shape = graph.values[input.value].shape;
  if (shape == positions) return true;
  const auto shares_length = [&](const Port& other) {
    return &other != &input &&
           std::ranges::count(graph.values[other.value].shape, shape.back()) > 0;
  };
  return shape.size() == positions.size() &&
         std::equal(shape.begin(), shape.end() - 1, positions.begin()) &&
         std::ranges::none_of(graph.inputs, shares_length);
}

}  // namespace

std::optional<LanguageModel> AsLanguageModel(const Graph& graph) {
  Shape positions = graph.values[graph.outputs[0].value].shape;
  if (positions.size() < 2 || !positions.back().is_static()) return std::nullopt;
  const int64_t vocabulary = positions.back().factor();
  positions.pop_back();
  std::optional<size_t> ids;
  std::optional<size_t> mask;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Port& input = graph.inputs[i];
    const bool fits = graph.values[input.value].shape == positions;
    if (!ids && fits && input.index_limit == vocabulary) ids = i;
    if ((fits || !mask) && Masks(graph, input, positions)) mask = i;
  }
  if (!ids) return std::nullopt;
  const Node* last = SourceOf(graph, graph.outputs[0].value);
  if (last != nullptr && As<Softmax>(last->op) != nullptr) return std::nullopt;
  return LanguageModel{*ids, mask, vocabulary};
}

Result<std::vector<int64_t>> NextTokens(const Sequences& sequences, int64_t vocabulary) {
  const auto& [length, ids, mask, labels] = sequences;
  if (!labels.empty() && labels.size() != ids.size()) {
    return InvalidArgument(
        fmt::format("there are {} tokens but {} labels; give the labels the shape of the token ids",
                    ids.size(), labels.size()));
  }
  const int64_t past =
      mask.empty() || ids.empty() ? 0 : std::ssize(mask) / (std::ssize(ids) / length) - length;
  if (past < 0) {
    return InvalidArgument(fmt::format("the mask covers {} of {} tokens; give it an entry for each",
                                       past + length, length));
  }
  std::vector<int64_t> next(ids.size(), kIgnoredLabel);
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    if (i % length == 0) continue;
    const int64_t at = i + (i / length + 1) * past;
    if (labels.empty() && !mask.empty() && (mask[at - 1] == 0 || mask[at] == 0)) continue;
    const int64_t label = labels.empty() ? static_cast<int64_t>(ids[i]) : labels[i];
    if (label != kIgnoredLabel && (label < 0 || label >= vocabulary)) {
      return InvalidArgument(
          fmt::format("a label is {}, but tokens are 0 to {}; use {} to leave one out", label,
                      vocabulary - 1, kIgnoredLabel));
    }
    next[i - 1] = label;
  }
  return next;
}

void Perplexity::Add(std::span<const float> logits, std::span<const int64_t> next_tokens) {
  const size_t vocabulary = logits.size() / next_tokens.size();
  for (size_t i = 0; i < next_tokens.size(); ++i) {
    if (next_tokens[i] == kIgnoredLabel) continue;
    const std::span row = logits.subspan(i * vocabulary, vocabulary);
    const float largest = std::ranges::max(row);
    double sum = 0;
    for (const float logit : row) sum += std::exp(logit - largest);
    losses_ += std::log(sum) + (largest - row[next_tokens[i]]);
    ++tokens_;
  }
}

double Perplexity::value() const { return std::exp(losses_ / static_cast<double>(tokens_)); }

}  // namespace tare
