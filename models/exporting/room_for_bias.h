#ifndef TARE_MODELS_EXPORTING_ROOM_FOR_BIAS_H_
#define TARE_MODELS_EXPORTING_ROOM_FOR_BIAS_H_

#include "models/graph/graph.h"

namespace tare::exporting {

// Other runtimes round a hybrid layer's bias to steps of its input's scale times its weights'. A
// channel that is nearly dead has such a small scale that its bias would not fit. This rounds such
// weights anew, on the finest scale that is at least `least_scale`, and with which the bias takes
// at most `most_steps`. The layer's input must be quantized.
void MakeRoomForBias(Graph& frozen, Node& layer, double most_steps, double least_scale = 0);

}  // namespace tare::exporting

#endif  // TARE_MODELS_EXPORTING_ROOM_FOR_BIAS_H_
