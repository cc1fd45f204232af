#ifndef TARE_MODELS_GRAPH_SHAPE_H_
#define TARE_MODELS_GRAPH_SHAPE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sdk/arith/sampling.h"

namespace tare {

// The sizes of named dimensions.
using DimSizes = std::map<std::string, int64_t, std::less<>>;

// The size of an axis: a number times any named dimensions, such as 8*batch.
// A name is either a dimension of an input, or stands for a size that an
// operator derives, such as "(height+1)/2". Whoever runs the graph learns its
// value from the first tensor that has it as a whole axis.
class Dim {
 public:
  // Implicit, so that a shape reads {1, 3, 224, 224}.
  Dim(int64_t factor = 1, std::vector<std::string> names = {});
  static Dim Named(std::string name) { return {1, {std::move(name)}}; }

  bool is_static() const { return names_.empty(); }
  // One name and nothing else.
  bool is_name() const { return factor_ == 1 && names_.size() == 1; }
  // The size, if static.
  int64_t factor() const { return factor_; }
  // Sorted.
  const std::vector<std::string>& names() const { return names_; }

  // What it is the sum of, with any number last; or else itself.
  std::vector<Dim> Terms() const;

  // The dividend and the divisor, if DivideDown made this name.
  const std::pair<Dim, int32_t>* quotient() const { return quotient_.get(); }

  // Empty if a name has no size.
  std::optional<int64_t> Evaluate(const DimSizes& sizes) const;
  std::string ToString() const;

  bool operator==(const Dim& other) const {
    return factor_ == other.factor_ && names_ == other.names_;
  }
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim DivideDown(const Dim& size, int32_t divisor);

 private:
  int64_t factor_;
  std::vector<std::string> names_;
  // Of a name that operator+ made, which spells them out.
  std::shared_ptr<const std::vector<Dim>> terms_;
  std::shared_ptr<const std::pair<Dim, int32_t>> quotient_;
};

// Saturates at the limits of int64.
Dim operator*(const Dim& a, const Dim& b);
// Joins like terms. Two or more that are left make a new name, whatever their order.
Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
// Empty unless `b` divides `a` whatever the names stand for.
std::optional<Dim> DivideExactly(const Dim& a, const Dim& b);
// False only if the two differ for certain. Running the graph checks the rest.
bool MayEqual(const Dim& a, const Dim& b);
// These two derive a new name, unless the result is known without one. `size` is not negative.
Dim DivideDown(const Dim& size, int32_t divisor);
Dim SlicedSize(const Dim& size, const SliceAxis& slice);

using Shape = std::vector<Dim>;

Dim ElementCount(std::span<const Dim> shape);
inline bool IsEmpty(const Shape& shape) { return ElementCount(shape) == 0; }
// "[batch, 3, 32, 32]"
std::string ToString(std::span<const Dim> shape);
Shape ToShape(std::span<const int64_t> sizes);
// Empty if a name has no size.
std::optional<std::vector<int64_t>> Evaluate(std::span<const Dim> shape,
                                             const DimSizes& sizes = {});

// Learns the names that are whole axes of `shape` from `actual`. False if the
// two contradict each other or `sizes`.
bool Bind(std::span<const Dim> shape, std::span<const int64_t> actual, DimSizes& sizes);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_SHAPE_H_
