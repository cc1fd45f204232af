#ifndef TARE_MODELS_IMPORTING_RANDOM_H_
#define TARE_MODELS_IMPORTING_RANDOM_H_

#include "models/importing/symbol.h"

namespace tare::importing {

// Noise that is a hash of each entry's position, the node's name and the user's seed. It is the
// same on every CPU, and in every call.

// From 0 to 1, without either.
Symbol UniformNoise(const SourceNode& node, const Shape& shape, float node_seed);
Symbol NormalNoise(const SourceNode& node, const Shape& shape, float node_seed);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_RANDOM_H_
