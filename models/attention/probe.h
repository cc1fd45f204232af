#ifndef TARE_MODELS_ATTENTION_PROBE_H_
#define TARE_MODELS_ATTENTION_PROBE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "models/attention/site.h"

namespace tare::attention {

// For each head or for all, and for each distance, as the operator takes it.
struct DistanceBias {
  int64_t heads = 1;
  std::vector<float> entries = {0};

  int64_t distances() const { return std::ssize(entries) / heads; }
};

// The operator that computes what a site does.
struct Form {
  Attention op;
  // An input of the model, which is 0 for padding.
  std::optional<ValueId> mask;
  DistanceBias bias;
};

// Finds out what sites compute, by running their nodes on chosen inputs. It reads the scale and the
// bias off the scores, and then checks the whole formula on random inputs.
class Prober {
 public:
  // With a capacity, the sites must be causal. Otherwise every query must see every key.
  Prober(const Graph& graph, int32_t capacity) : graph_(graph), capacity_(capacity) {}

  // The error says why it is no such attention.
  Result<Form> Probe(const Site& site);

 private:
  const Graph& graph_;
  int32_t capacity_;
  // By the side operands, which most layers share. Finding one takes a long run.
  std::map<std::vector<ValueId>, Result<DistanceBias>> biases_;
};

}  // namespace tare::attention

#endif  // TARE_MODELS_ATTENTION_PROBE_H_
