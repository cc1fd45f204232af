#include "tests/support/selection_reference.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

namespace tare::reference {
namespace {

double IntersectionOverUnion(const Array& boxes, int64_t image, int64_t a, int64_t b,
                             bool centered) {
  double common = 1;
  std::array<double, 2> areas{1, 1};
  for (const int64_t axis : {0, 1}) {
    const auto extent = [&](int64_t box) {
      const double first = boxes.At({image, box, axis});
      const double second = boxes.At({image, box, axis + 2});
      return centered ? std::pair(first - second / 2, first + second / 2)
                      : std::pair(std::min(first, second), std::max(first, second));
    };
    common *= std::max(0.0, std::min(extent(a).second, extent(b).second) -
                                std::max(extent(a).first, extent(b).first));
    areas[0] *= extent(a).second - extent(a).first;
    areas[1] *= extent(b).second - extent(b).first;
  }
  return common == 0 ? 0 : common / (areas[0] + areas[1] - common);
}

}  // namespace

double PositionIn(const TopK& op, const Array& x, Index at) {
  const int64_t rank = at[op.axis];
  std::vector<double> line;
  for (at[op.axis] = 0; at[op.axis] < x.shape[op.axis]; ++at[op.axis])
    line.push_back(op.largest ? -x.At(at) : x.At(at));
  for (size_t i = 0;; ++i) {
    int64_t before = 0;
    for (size_t j = 0; j < line.size(); ++j)
      before += std::pair(line[j], j) < std::pair(line.at(i), i) ? 1 : 0;
    if (before == rank) return static_cast<double>(i);
  }
}

Array Whole(const NonZero& /*op*/, const Inputs& in) {
  Array output{{std::ssize(in[0]->shape), 0}};
  for (size_t axis = 0; axis < in[0]->shape.size(); ++axis) {
    ForEachIndex(in[0]->shape, [&](const Index& at) {
      if (in[0]->At(at) != 0) output.elements.push_back(static_cast<double>(at[axis]));
    });
  }
  output.shape[1] = std::ssize(output.elements) / output.shape[0];
  return output;
}

// Takes the best box that is left, and strikes out those that it hides.
Array Whole(const NonMaxSuppression& op, const Inputs& in) {
  const Array& scores = *in[1];
  Array output{{0, 3}};
  ForEachIndex({scores.shape[0], scores.shape[1]}, [&](const Index& at) {
    std::vector<double> left;
    for (int64_t box = 0; box < scores.shape[2]; ++box)
      left.push_back(scores.At({at[0], at[1], box}));
    for (int32_t kept = 0; kept < op.most_per_class && std::ranges::max(left) > op.score_threshold;
         ++kept) {
      const int64_t best = std::ranges::max_element(left) - left.begin();
      for (const int64_t number : {at[0], at[1], best})
        output.elements.push_back(static_cast<double>(number));
      ++output.shape[0];
      for (int64_t box = 0; box < scores.shape[2]; ++box) {
        if (box == best ||
            IntersectionOverUnion(*in[0], at[0], best, box, op.centered) > op.iou_threshold)
          left[box] = -std::numeric_limits<double>::infinity();
      }
    }
  });
  return output;
}

}  // namespace tare::reference
