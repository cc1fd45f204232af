#ifndef TARE_MODELS_ATTENTION_KV_CACHE_H_
#define TARE_MODELS_ATTENTION_KV_CACHE_H_

#include <cstdint>

#include "models/graph/graph.h"

namespace tare::attention {

// Turns an optimized decoder into one whose attention has a key-value cache for so many tokens,
// whether it was exported with past keys and values or without. Those inputs and outputs go, and so
// do the inputs of positions. A padding mask then covers only a call's own tokens.
Status AddKvCache(Graph& graph, int32_t capacity);

}  // namespace tare::attention

#endif  // TARE_MODELS_ATTENTION_KV_CACHE_H_
