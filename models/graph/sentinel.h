#ifndef TARE_MODELS_GRAPH_SENTINEL_H_
#define TARE_MODELS_GRAPH_SENTINEL_H_

namespace tare {

// Exporters write numbers this low to mean minus infinity.
constexpr bool IsSentinel(float value) { return value <= -1e4f; }

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_SENTINEL_H_
