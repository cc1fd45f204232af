#ifndef TARE_TESTS_SUPPORT_REFERENCE_ARRAY_H_
#define TARE_TESTS_SUPPORT_REFERENCE_ARRAY_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "models/graph/shape.h"

// The tensors of the naive loops.
namespace tare::reference {

using Index = std::vector<int64_t>;

struct Array {
  Index shape;
  std::vector<double> elements;
  bool holds_integers = false;

  // Broadcasts.
  double At(const Index& index) const {
    int64_t position = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t i = shape[axis] == 1 ? 0 : index[index.size() - shape.size() + axis];
      position = (position * shape[axis]) + i;
    }
    return elements.at(position);
  }
};

using Inputs = std::vector<const Array*>;

inline void ForEachIndex(const Index& shape, const std::function<void(const Index&)>& visit) {
  Index index(shape.size());
  for (int64_t left = ElementCount(ToShape(shape)).factor(); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
}

}  // namespace tare::reference

#endif  // TARE_TESTS_SUPPORT_REFERENCE_ARRAY_H_
