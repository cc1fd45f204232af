#ifndef TARE_CALIB_DATA_SOUND_FRAMING_H_
#define TARE_CALIB_DATA_SOUND_FRAMING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "calib/base/interface/sound_options.h"
#include "models/graph/graph.h"

namespace tare {

// Gives the graph's input of sound the framing that the options state, over any that it has.
Status SetFraming(const SoundOptions& options, Graph& graph);

// An error unless frames of that kind fit an input of this shape.
Status CheckFraming(const Framing& framing, const Shape& shape);

// The shape of such an input when it holds so many samples.
std::vector<int64_t> ShapeOfFrame(const Shape& shape, int64_t samples);

// "16000 Hz, frames of 576 samples every 512"
std::string Describe(const Framing& framing);

}  // namespace tare

#endif  // TARE_CALIB_DATA_SOUND_FRAMING_H_
