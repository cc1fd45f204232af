#ifndef TARE_CALIB_SIM_TENSORS_H_
#define TARE_CALIB_SIM_TENSORS_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <span>
#include <vector>

#include "models/graph/graph.h"

// Between tensors and plain memory.
namespace tare::sim {

// A tensor over memory that must outlive it, and that it must not change.
template <typename T>
at::Tensor View(const std::vector<T>& elements, at::IntArrayRef sizes) {
  return at::from_blob(const_cast<T*>(elements.data()), sizes, at::dtype<T>());
}

inline at::Tensor View(const Elements& elements, at::IntArrayRef sizes) {
  return std::visit([&](const auto& held) { return View(held, sizes); }, elements);
}

// A copy, with one axis.
template <typename T>
at::Tensor ToTensor(const std::vector<T>& elements) {
  return View(elements, {std::ssize(elements)}).clone();
}

// The elements of a contiguous tensor.
template <typename T>
std::span<const T> SpanOf(const at::Tensor& dense) {
  return {dense.const_data_ptr<T>(), static_cast<size_t>(dense.numel())};
}

template <typename T>
std::span<T> MutableSpanOf(const at::Tensor& dense) {
  return {dense.mutable_data_ptr<T>(), static_cast<size_t>(dense.numel())};
}

template <typename T>
std::vector<T> ToVector(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.detach().contiguous();
  return {SpanOf<T>(dense).begin(), SpanOf<T>(dense).end()};
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_TENSORS_H_
