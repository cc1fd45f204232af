#ifndef TARE_MODELS_GRAPH_FRAMING_H_
#define TARE_MODELS_GRAPH_FRAMING_H_

#include <cstdint>

namespace tare {

// How sound becomes an input. Frame k ends at sample (k + 1) * hop, and is silent before the start
// and after the end of the sound.
struct Framing {
  // In Hz.
  int32_t sample_rate = 0;
  // In samples. Both are 0 if each file is one frame.
  int32_t frame = 0;
  int32_t hop = 0;
  // The value of the loudest sample that a file can hold.
  float full_scale = 1;

  bool operator==(const Framing&) const = default;
};

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_FRAMING_H_
