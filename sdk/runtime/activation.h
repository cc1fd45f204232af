#ifndef TARE_SDK_RUNTIME_ACTIVATION_H_
#define TARE_SDK_RUNTIME_ACTIVATION_H_

#include <cstddef>
#include <cstdint>

namespace tare::runtime {

// A layer that is fused into the one before it. That one applies it to each part of
// its output, as soon as it is written.
class Activation {
 public:
  Activation() = default;
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  virtual ~Activation() = default;

  // Replaces `count` values of a tensor, from number `first` on. A softmax needs whole rows.
  // Threads may work on different parts at once. May read kOverread bytes further.
  virtual void Apply(void* tensor, size_t first, size_t count) const = 0;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_ACTIVATION_H_
