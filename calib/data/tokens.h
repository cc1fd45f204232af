#ifndef TARE_CALIB_DATA_TOKENS_H_
#define TARE_CALIB_DATA_TOKENS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/graph/graph.h"

// Predicting each next token of a text.
namespace tare {

// A label that is left out of losses and scores, as in Hugging Face's libraries.
inline constexpr int64_t kIgnoredLabel = -100;

// A model whose first output has the vocabulary's logits at each position of its token ids.
struct LanguageModel {
  // Among the inputs.
  size_t ids = 0;
  std::optional<size_t> mask;
  int64_t vocabulary = 0;
};

std::optional<LanguageModel> AsLanguageModel(const Graph& graph);

// Some sequences of one length, end to end.
struct Sequences {
  int64_t length = 0;
  std::span<const float> ids;
  // Either may be empty. Each sequence's mask may start with entries for cached tokens.
  std::span<const float> mask;
  std::span<const int64_t> labels;
};

// For each position, the label of the next, or kIgnoredLabel. Without labels the ids stand in, but
// for those that are masked or come after one that is.
Result<std::vector<int64_t>> NextTokens(const Sequences& sequences, int64_t vocabulary);

class Perplexity {
 public:
  // `logits` has a row for each of the next tokens.
  void Add(std::span<const float> logits, std::span<const int64_t> next_tokens);
  int64_t tokens() const { return tokens_; }
  double value() const;

 private:
  double losses_ = 0;
  int64_t tokens_ = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_TOKENS_H_
