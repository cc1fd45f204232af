#ifndef TARE_MODELS_SERIALIZE_SERIALIZE_H_
#define TARE_MODELS_SERIALIZE_SERIALIZE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/graph/graph.h"

namespace tare {

// The .tare file of a frozen graph. Equal graphs give equal bytes. Constants go into the FlatBuffer
// until they fill `room` bytes, and the others after it.
Result<std::vector<std::byte>> Serialize(const Graph& graph, size_t room = size_t{1} << 30);

// The bytes that a file holds for an operator's attributes. They leave out the sizes and the type
// that its output states.
std::vector<uint8_t> StoredAttributes(const Op& op);

// Verifies a .tare file, and returns its frozen graph.
Result<Graph> Deserialize(std::span<const std::byte> file);

}  // namespace tare

#endif  // TARE_MODELS_SERIALIZE_SERIALIZE_H_
