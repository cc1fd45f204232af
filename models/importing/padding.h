#ifndef TARE_MODELS_IMPORTING_PADDING_H_
#define TARE_MODELS_IMPORTING_PADDING_H_

#include "models/importing/source_node.h"
#include "models/importing/symbol.h"

namespace tare::importing {

// `before` and `after` have an entry for each axis. A negative one crops.
Result<Tensor> EmitPad(const SourceNode& node, const Tensor& x, const Sizes& before,
                       const Sizes& after, float value, PadMode mode = PadMode::kConstant);
// The same by amounts that may name dimensions.
Result<Tensor> EmitPadBy(const SourceNode& node, const Tensor& x, Shape before, Shape after,
                         float value, PadMode mode);

// Folds places outside an axis back into it, as a pad of that mode does.
Symbol Mirrored(const Symbol& places, const Dim& size, PadMode mode);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_PADDING_H_
