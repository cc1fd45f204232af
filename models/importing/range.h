#ifndef TARE_MODELS_IMPORTING_RANGE_H_
#define TARE_MODELS_IMPORTING_RANGE_H_

#include "models/importing/source_node.h"

namespace tare::importing {

// Counts from input 0 up to input 1, in steps of input 2.
Result<Tensor> EmitRange(const SourceNode& node);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_RANGE_H_
