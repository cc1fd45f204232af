#include "calib/qat/step_sizes.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <fmt/format.h>

#include <cmath>

#include "calib/sim/gpu/kernels.h"

namespace tare::qat {

size_t StepSizes::Add(const at::Tensor& units, int64_t columns, bool are_weights) {
  matrices_.push_back({units, are_weights, units.new_zeros(units.sizes()),
                       units.new_zeros({1, columns}), units.new_zeros({units.size(0)}),
                       units.new_ones({columns})});
  return matrices_.size() - 1;
}

void StepSizes::Measure(size_t matrix, const at::Tensor& gradient) {
  const Matrix& own = matrices_[matrix];
  const at::Tensor squares = gradient.view({own.units.size(0), -1}).mul(own.units).square_();
  own.by_row.add_(squares.mean(1, /*keepdim=*/true));
  own.by_column.add_(squares.mean(0, /*keepdim=*/true));
}

void StepSizes::Update(int64_t steps) {
  if (matrices_.empty()) return;
  // The vectors are small and many, so the host is quicker at them than a GPU.
  std::vector<at::Tensor> sums;
  std::vector<int64_t> lengths;
  for (const Matrix& matrix : matrices_) {
    for (const at::Tensor& own : {matrix.by_row, matrix.by_column}) {
      sums.push_back(own.flatten());
      lengths.push_back(own.numel());
    }
  }
  const at::Tensor all = gpu::Download(at::cat(sums));
  std::vector<at::Tensor> factors = all.split_with_sizes(lengths);
  // After a few steps, a small gradient may be chance.
  const double pooling = 1 / static_cast<double>(2 * steps);
  std::vector<at::Tensor> logarithms;
  for (size_t i = 0; i < matrices_.size(); ++i) {
    const at::Tensor& rows = factors[2 * i];
    const at::Tensor& columns = factors[2 * i + 1];
    rows.lerp_(rows.mean(), pooling);
    columns.div_(columns.mean()).sub_(1).mul_(1 - pooling).add_(1).nan_to_num_(1);
    if (matrices_[i].are_weights) logarithms.push_back(rows.median().mul(columns.median()).log());
  }
  // A layer that no gradient has reached says nothing.
  const at::Tensor medians = at::stack(logarithms);
  constexpr double kShareOfUsual = 0.3;
  const at::Tensor usual =
      medians.where(medians.isfinite(), NAN).nanmean().exp().mul(kShareOfUsual);
  for (size_t i = 0; i < matrices_.size(); ++i) factors[2 * i].div_(usual).nan_to_num_(0);
  factors = gpu::Upload(all, sums[0].device()).split_with_sizes(lengths);
  for (size_t i = 0; i < matrices_.size(); ++i) {
    matrices_[i].row_factors = factors[2 * i];
    matrices_[i].column_factors = factors[2 * i + 1];
  }
}

cuda::StepSizeFactors StepSizes::Of(size_t matrix) const {
  const Matrix& own = matrices_[matrix];
  const gpu::Addresses on(own.units.device());
  return {on.Of<float>(own.units), on.Of<float>(own.row_factors), on.Of<float>(own.column_factors)};
}

void StepSizes::Expose(State& state) const {
  for (size_t i = 0; i < matrices_.size(); ++i) {
    state[fmt::format("sensitivity/units/{}", i)] = matrices_[i].units;
    state[fmt::format("sensitivity/rows/{}", i)] = matrices_[i].by_row;
    state[fmt::format("sensitivity/columns/{}", i)] = matrices_[i].by_column;
  }
}

}  // namespace tare::qat
