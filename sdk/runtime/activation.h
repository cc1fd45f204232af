#ifndef TARE_SDK_RUNTIME_ACTIVATION_H_
#define TARE_SDK_RUNTIME_ACTIVATION_H_

#include <cstddef>
#include <cstdint>

namespace tare::runtime {

// An elementwise layer that is fused into the one before it. That one applies it to each part of
// its output, as soon as it is written.
class Activation {
 public:
  Activation() = default;
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  virtual ~Activation() = default;

  // Replaces `count` values of an NHWC tensor, from number `first` on. Threads may work on
  // different parts at once. May read kOverread bytes further.
  virtual void Apply(int8_t* tensor, size_t first, size_t count) const = 0;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_ACTIVATION_H_
