#ifndef TARE_MODELS_EXPORTING_SIXTEEN_BY_EIGHT_H_
#define TARE_MODELS_EXPORTING_SIXTEEN_BY_EIGHT_H_

#include "models/graph/graph.h"

namespace tare::exporting {

// Rewrites the layers of a frozen graph that are not wholly int8 for TFLite's 16x8 scheme:
//  - activations of more than 8 bits become int16 without a zero point;
//  - convolutions, linear layers, sums, products and means that touch one are wholly int16, and
//    their biases int64;
//  - a table that only clamps, and a layer that only moves values, stay as they are;
//  - the others compute in float. So do hybrid layers with a float result, whose weights then
//    become floats, unless they are linear layers of int8.
Graph ToSixteenByEight(Graph frozen);

}  // namespace tare::exporting

#endif  // TARE_MODELS_EXPORTING_SIXTEEN_BY_EIGHT_H_
