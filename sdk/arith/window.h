#ifndef TARE_SDK_ARITH_WINDOW_H_
#define TARE_SDK_ARITH_WINDOW_H_

#include <cstdint>

namespace tare {

// How a window slides along one axis of an image.
struct WindowAxis {
  int32_t size = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t pad_before = 0;
  int32_t pad_after = 0;

  // The distance from the first tap to the last, both included.
  constexpr int64_t Extent() const { return int64_t{size - 1} * dilation + 1; }

  // The number of places where the window fits; 0 if the input is too small.
  constexpr int64_t OutputSize(int64_t input_size) const {
    const int64_t slack = input_size + pad_before + pad_after - Extent();
    return slack < 0 ? 0 : slack / stride + 1;
  }

  // The input position of a tap. Outside [0, input size), it is padding.
  constexpr int64_t Position(int64_t output, int32_t tap) const {
    return output * stride - pad_before + int64_t{tap} * dilation;
  }

  constexpr int32_t TapsInside(int64_t output, int64_t input_size) const {
    int32_t taps = 0;
    for (int32_t tap = 0; tap < size; ++tap) {
      const int64_t position = Position(output, tap);
      if (position >= 0 && position < input_size) ++taps;
    }
    return taps;
  }

  // Whether some window holds only padding. It visits neither every window nor every tap, which
  // would take hours for some small files.
  constexpr bool HasEmptyWindow(int64_t input_size) const {
    const int64_t count = OutputSize(input_size);
    for (int64_t i = 0; i < count && Position(i, 0) < 0; ++i) {
      const int64_t tap = (dilation - 1 - Position(i, 0)) / dilation;
      if (tap >= size || Position(i, static_cast<int32_t>(tap)) >= input_size) return true;
    }
    return count > 0 && Position(count - 1, 0) >= input_size;
  }

  constexpr bool IsValid() const {
    return size >= 1 && stride >= 1 && dilation >= 1 && pad_before >= 0 && pad_after >= 0;
  }

  bool operator==(const WindowAxis&) const = default;
};

struct Window2d {
  WindowAxis height;
  WindowAxis width;

  bool operator==(const Window2d&) const = default;
};

}  // namespace tare

#endif  // TARE_SDK_ARITH_WINDOW_H_
