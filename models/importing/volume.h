#ifndef TARE_MODELS_IMPORTING_VOLUME_H_
#define TARE_MODELS_IMPORTING_VOLUME_H_

#include "models/importing/symbol.h"
#include "sdk/arith/window.h"

namespace tare::importing {

// Convolves an NDHWC tensor with weights [output channels, depth, height, width, input channels /
// groups]. The slices that a window spans in depth become channels of one image, so it has the
// kernels, the training and the exports of a plain convolution.
Symbol ConvolveVolume(const Symbol& x, const Conv& conv, const WindowAxis& depth,
                      const Symbol& weights, const Symbol& bias);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_VOLUME_H_
