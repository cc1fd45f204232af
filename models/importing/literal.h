#ifndef TARE_MODELS_IMPORTING_LITERAL_H_
#define TARE_MODELS_IMPORTING_LITERAL_H_

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "models/graph/shape.h"
#include "sdk/base/errors.h"

namespace tare::importing {

using Sizes = std::vector<int64_t>;

// A tensor that is known at import. Integers and booleans are held as Dims, so
// that arithmetic on shapes keeps their names.
struct Literal {
  Sizes shape;
  std::variant<std::vector<float>, std::vector<Dim>> elements;

  // Null if the elements are of the other kind.
  const std::vector<float>* floats() const { return std::get_if<std::vector<float>>(&elements); }
  const std::vector<Dim>* dims() const { return std::get_if<std::vector<Dim>>(&elements); }
  int64_t size() const;
};

// The number of elements, or an error if no literal can have this shape.
Result<int64_t> CheckedCount(std::span<const int64_t> shape, bool is_float);
// The same for one that is made of another, and so may be as large, but not grow without bounds.
Result<int64_t> CheckedCount(std::span<const int64_t> shape, const Literal& source);

// The elements at `positions`, under `shape`.
Literal Pick(const Literal& from, Sizes shape, std::span<const int64_t> positions);

// The entries `indices` of one axis, which `index_shape` replaces.
Result<Literal> Take(const Literal& x, int32_t axis, const Sizes& indices,
                     const Sizes& index_shape);

// `permutation` must be one of the literal's axes.
Literal Transposed(const Literal& literal, std::span<const int32_t> permutation);

// The shape that NumPy's broadcasting gives.
Result<Sizes> JointShape(const Sizes& a, const Sizes& b);
Result<Literal> Broadcast(const Literal& literal, const Sizes& shape);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_LITERAL_H_
