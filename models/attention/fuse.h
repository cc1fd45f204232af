#ifndef TARE_MODELS_ATTENTION_FUSE_H_
#define TARE_MODELS_ATTENTION_FUSE_H_

#include <functional>
#include <span>

#include "models/attention/probe.h"

namespace tare::attention {

// Replaces each attention in which every query sees every key with the operator. The graph must be
// optimized.
Status FuseAttention(Graph& graph);

// The rest is shared with kv_cache.h.

struct Finding {
  Site site;
  Form form;
};

// Puts the operators in place of the sites. What only those read is left for Prune.
Status Replace(Graph& graph, std::span<const Finding> findings);

// Makes the list of nodes anew. `replace` may append nodes, and returns the value that is read in
// place of the node's output, or else that output. `stand_ins` has such a value for every value.
Status Rebuild(Graph& graph, std::vector<ValueId> stand_ins,
               const std::function<Result<ValueId>(const Node&)>& replace);

// Each value for itself.
std::vector<ValueId> NoStandIns(const Graph& graph);

}  // namespace tare::attention

#endif  // TARE_MODELS_ATTENTION_FUSE_H_
