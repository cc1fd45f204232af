#ifndef TARE_MODELS_GRAPH_OPS_WINDOW_H_
#define TARE_MODELS_GRAPH_OPS_WINDOW_H_

#include "models/graph/shape.h"
#include "sdk/arith/window.h"
#include "sdk/base/errors.h"

namespace tare {

// The NHWC shape, with the input's channels, of the places where a window fits.
Result<Shape> SlideWindow(const Window2d& window, const Shape& input);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_WINDOW_H_
