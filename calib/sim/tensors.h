#ifndef TARE_CALIB_SIM_TENSORS_H_
#define TARE_CALIB_SIM_TENSORS_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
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

// A copy, with a row for each grid: its scale, and then the bits of its other fields.
inline at::Tensor PackGrids(std::span<const AffineParams> grids) {
  constexpr int64_t kFields = sizeof(AffineParams) / sizeof(float);
  at::Tensor packed = at::empty({std::ssize(grids), kFields}, at::kFloat);
  std::ranges::copy(grids, static_cast<AffineParams*>(packed.mutable_data_ptr()));
  return packed;
}

inline at::Tensor ScalesOf(const at::Tensor& packed_grids) { return packed_grids.select(1, 0); }
inline at::Tensor ZeroPointsOf(const at::Tensor& packed_grids) {
  return packed_grids.view(at::kInt).select(1, 1);
}

// The elements of a contiguous tensor on the host.
template <typename T>
std::span<const T> SpanOf(const at::Tensor& dense) {
  TORCH_CHECK(dense.is_cpu(), "the host cannot read a tensor on ", dense.device());
  return {dense.const_data_ptr<T>(), static_cast<size_t>(dense.numel())};
}

template <typename T>
std::span<T> MutableSpanOf(const at::Tensor& dense) {
  TORCH_CHECK(dense.is_cpu(), "the host cannot write a tensor on ", dense.device());
  return {dense.mutable_data_ptr<T>(), static_cast<size_t>(dense.numel())};
}

template <typename T>
std::vector<T> ToVector(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.detach().cpu().contiguous();
  return {SpanOf<T>(dense).begin(), SpanOf<T>(dense).end()};
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_TENSORS_H_
