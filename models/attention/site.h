#ifndef TARE_MODELS_ATTENTION_SITE_H_
#define TARE_MODELS_ATTENTION_SITE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/graph/graph.h"

namespace tare::attention {

// A tensor with the axes [batch, tokens, heads, size], the last three in any order.
struct Heads {
  ValueId value = 0;
  // The value's own may have names for fixed sizes, or other axes for the same entries.
  Shape shape;
  // The transposition that puts them in that order.
  std::vector<int32_t> order;

  const Dim& tokens() const { return shape[order[1]]; }
  int64_t count() const { return shape[order[2]].factor(); }
  int64_t size() const { return shape[order[3]].factor(); }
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

// Of the softmaxes between two matrix multiplications.
struct Sites {
  std::vector<Site> found;
  // The names of those whose queries, keys and values are not three tensors with heads.
  std::vector<std::string> unclear;
};
Sites FindSites(const Graph& graph);

// Hugging Face's inputs, by their names.
bool IsPaddingMask(const Graph& graph, const Port& input);
bool IsTokenPositions(const Graph& graph, const Port& input);

}  // namespace tare::attention

#endif  // TARE_MODELS_ATTENTION_SITE_H_
