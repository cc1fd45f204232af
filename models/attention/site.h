#ifndef TARE_MODELS_ATTENTION_SITE_H_
#define TARE_MODELS_ATTENTION_SITE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/graph/graph.h"

namespace tare::attention {

// A tensor [batch, tokens, heads, size], or one with the middle axes the other way round.
struct Heads {
  ValueId value = 0;
  // The value's own may have names for fixed sizes, or other axes for the same entries.
  Shape shape;
  bool has_tokens_first = true;

  const Dim& tokens() const { return shape[has_tokens_first ? 1 : 2]; }
  int64_t count() const { return shape[has_tokens_first ? 2 : 1].factor(); }
  int64_t size() const { return shape[3].factor(); }
};

// Where attention seems to start and end. Exporters spell what lies between in many ways, so that
// is not read, but probed.
struct Site {
  // The softmax's.
  std::string name;
  Heads queries;
  Heads keys;
  Heads values;
  Heads result;
  // Those of earlier calls, if the model joins any to `keys` and `values`.
  std::optional<Heads> past_keys;
  std::optional<Heads> past_values;
  // The softmax's input: [batch, heads, queries, keys], however it is shaped.
  ValueId scores = 0;
  // The other tensors that go into that, such as masks.
  std::vector<ValueId> side_operands;
};

// One for each softmax between two matrix multiplications whose operands have heads.
std::vector<Site> FindSites(const Graph& graph);

// Hugging Face's inputs, by their names.
bool IsPaddingMask(const Graph& graph, const Port& input);
bool IsTokenPositions(const Graph& graph, const Port& input);

}  // namespace tare::attention

#endif  // TARE_MODELS_ATTENTION_SITE_H_
