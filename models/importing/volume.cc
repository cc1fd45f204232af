#include "models/importing/volume.h"

#include <vector>

namespace tare::importing {

Symbol ConvolveVolume(const Symbol& x, const Conv& conv, const WindowAxis& depth,
                      const Symbol& weights, const Symbol& bias) {
  if (const Status fits = x.node().target->allowances.steps.Spend(depth.size); !fits.ok())
    return {x.node(), fits};
  const Symbol padded = x.Padded(1, depth.pad_before, depth.pad_after);
  std::vector<Symbol> taps;
  for (int64_t tap = 0; tap < depth.size; ++tap) {
    const int64_t later = (depth.size - 1 - tap) * depth.dilation;
    const Symbol slices =
        padded.Sliced(1, tap * depth.dilation, later == 0 ? INT32_MAX : -later, depth.stride);
    // Each group's channels stay together.
    taps.push_back(slices.Reshaped({-1, x.size(2), x.size(3), conv.groups, weights.size(4)}));
  }
  const Dim slices = padded.Sliced(1, depth.Extent() - 1, INT32_MAX, depth.stride).size(1);
  const Dim channels = weights.size(4) * depth.size;
  const Symbol images =
      Joined(taps, -1).Reshaped({x.size(0) * slices, x.size(2), x.size(3), channels * conv.groups});
  const Symbol filters =
      weights.Transposed({0, 2, 3, 1, 4})
          .Reshaped({weights.size(0), weights.size(2), weights.size(3), channels});
  const Symbol y = Layer(conv, {images, filters, bias});
  return y.Reshaped({x.size(0), slices, y.size(1), y.size(2), y.size(3)});
}

}  // namespace tare::importing
