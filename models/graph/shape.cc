#include "models/graph/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <tuple>
#include <utility>

namespace tare {
namespace {

int64_t SaturatingProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return product;
  return (a < 0) == (b < 0) ? std::numeric_limits<int64_t>::max()
                            : std::numeric_limits<int64_t>::min();
}

}  // namespace

Dim::Dim(int64_t factor, std::vector<std::string> names)
    : factor_(factor), names_(std::move(names)) {
  if (factor_ == 0) names_.clear();
  std::ranges::sort(names_);
}

std::optional<int64_t> Dim::Evaluate(const DimSizes& sizes) const {
  int64_t size = factor_;
  for (const std::string& name : names_) {
    const auto found = sizes.find(name);
    if (found == sizes.end()) return std::nullopt;
    size = SaturatingProduct(size, found->second);
  }
  return size;
}

std::string Dim::ToString() const {
  std::string text = factor_ == 1 && !is_static() ? "" : std::to_string(factor_);
  for (const std::string& name : names_) text += (text.empty() ? "" : "*") + name;
  return text;
}

std::vector<Dim> Dim::Terms() const { return terms_ ? *terms_ : std::vector{*this}; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  std::vector<std::string> names = a.names();
  names.insert(names.end(), b.names().begin(), b.names().end());
  return {SaturatingProduct(a.factor(), b.factor()), std::move(names)};
}

Dim operator+(const Dim& a, const Dim& b) {
  std::vector<Dim> terms = a.Terms();
  for (const Dim& term : b.Terms()) {
    const auto like = std::ranges::find(terms, term.names(), &Dim::names);
    int64_t factor = 0;
    if (like != terms.end() && !__builtin_add_overflow(like->factor(), term.factor(), &factor)) {
      *like = {factor, term.names()};
    } else {
      terms.push_back(term);
    }
  }
  std::erase(terms, 0);
  if (terms.size() < 2) return terms.empty() ? 0 : terms[0];
  std::ranges::sort(terms, {}, [](const Dim& term) {
    return std::tuple(term.is_static(), term.factor() < 0, term.names());
  });
  std::string name;
  for (const Dim& term : terms)
    name += (name.empty() || term.factor() < 0 ? "" : "+") + term.ToString();
  Dim sum = Dim::Named("(" + name + ")");
  sum.terms_ = std::make_shared<const std::vector<Dim>>(std::move(terms));
  return sum;
}

Dim operator-(const Dim& a, const Dim& b) {
  Dim difference = a;
  for (const Dim& term : b.Terms()) difference = difference + term * -1;
  return difference;
}

std::optional<Dim> DivideExactly(const Dim& a, const Dim& b) {
  if (b == 1) return a;
  if (b.factor() == -1 && a.factor() == std::numeric_limits<int64_t>::min()) return std::nullopt;
  if (b.factor() == 0 || a.factor() % b.factor() != 0 ||
      !std::ranges::includes(a.names(), b.names())) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  std::ranges::set_difference(a.names(), b.names(), std::back_inserter(names));
  return Dim(a.factor() / b.factor(), std::move(names));
}

bool MayEqual(const Dim& a, const Dim& b) {
  return a.names() != b.names() || a.factor() == b.factor();
}

Dim DivideDown(const Dim& size, int32_t divisor) {
  if (size.is_static()) return size.factor() / divisor;
  if (divisor == 1) return size;
  // Equal sizes must get equal names, however an exporter spells them. So the whole part is taken
  // out, and a quotient of a quotient becomes one.
  Dim whole = 0;
  Dim rest = 0;
  for (const Dim& term : size.Terms()) {
    const int64_t remainder = ((term.factor() % divisor) + divisor) % divisor;
    if (term.is_static()) {
      whole = whole + ((term.factor() / divisor) - (term.factor() % divisor < 0 ? 1 : 0));
      rest = rest + remainder;
    } else if (remainder == 0) {
      whole = whole + Dim(term.factor() / divisor, term.names());
    } else {
      rest = rest + term;
    }
  }
  if (rest.is_static()) return whole;
  const Dim first = rest.Terms().front();
  if (const auto* inner = first.quotient();
      inner != nullptr && (rest - first).is_static() && inner->second <= INT32_MAX / divisor) {
    return whole +
           DivideDown(inner->first + ((rest - first) * inner->second), inner->second * divisor);
  }
  Dim quotient = Dim::Named(fmt::format("({}/{})", rest.ToString(), divisor));
  quotient.quotient_ = std::make_shared<const std::pair<Dim, int32_t>>(rest, divisor);
  return whole + quotient;
}

Dim SlicedSize(const Dim& size, const SliceAxis& slice) {
  if (size.is_static()) return slice.Count(size.factor());
  if (slice.Count(1) == 1 && slice.Count(INT32_MAX) == 1) return 1;
  return Dim::Named(
      fmt::format("({}[{}:{}:{}])", size.ToString(), slice.start, slice.end, slice.step));
}

Dim ElementCount(std::span<const Dim> shape) {
  Dim count = 1;
  for (const Dim& dim : shape) count = count * dim;
  return count;
}

std::string ToString(std::span<const Dim> shape) {
  std::string text;
  for (const Dim& dim : shape) text += (text.empty() ? "" : ", ") + dim.ToString();
  return "[" + text + "]";
}

Shape ToShape(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }

std::optional<std::vector<int64_t>> Evaluate(std::span<const Dim> shape, const DimSizes& sizes) {
  std::vector<int64_t> actual;
  for (const Dim& dim : shape) {
    const std::optional<int64_t> size = dim.Evaluate(sizes);
    if (!size) return std::nullopt;
    actual.push_back(*size);
  }
  return actual;
}

bool Bind(std::span<const Dim> shape, std::span<const int64_t> actual, DimSizes& sizes) {
  if (shape.size() != actual.size()) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].is_name()) sizes.emplace(shape[axis].names().front(), actual[axis]);
    if (shape[axis].Evaluate(sizes) != actual[axis]) return false;
  }
  return true;
}

}  // namespace tare
