#include "calib/data/dataset.h"

namespace tare {

Array Array::Entry(int64_t index) const {
  const auto entry = [&]<typename Elements>(const Elements& all) {
    const int64_t length = std::ssize(all) / shape[0];
    return Elements(all.begin() + index * length, all.begin() + (index + 1) * length);
  };
  Array one{shape, entry(values), entry(integers)};
  one.shape[0] = 1;
  return one;
}

void Array::Resize(size_t count, size_t period) {
  const auto resize = [&](auto& elements) {
    if (elements.empty()) return;
    const size_t filled = elements.size();
    elements.resize(count);
    for (size_t i = filled; i < count; ++i) elements[i] = elements[i - period];
  };
  resize(values);
  resize(integers);
}

std::vector<int64_t> IntegersOf(const Array& array, ElementType type) {
  std::vector<int64_t> integers = array.integers;
  if (!integers.empty()) return integers;
  for (const float value : array.values) integers.push_back(Truncate(value, type));
  return integers;
}

std::vector<Array> OneCall(std::span<const Array> arrays, int64_t index) {
  std::vector<Array> call;
  for (const Array& array : arrays) call.push_back(array.Entry(index));
  return call;
}

void AppendSample(std::span<const Array> sample, std::vector<Array>& stack) {
  if (stack.empty()) return stack.assign(sample.begin(), sample.end());
  for (size_t i = 0; i < stack.size(); ++i) {
    auto& [shape, values, integers] = stack[i];
    shape[0] += sample[i].shape[0];
    values.insert(values.end(), sample[i].values.begin(), sample[i].values.end());
    integers.insert(integers.end(), sample[i].integers.begin(), sample[i].integers.end());
    if (integers.size() != values.size()) integers.clear();
  }
}

}  // namespace tare
