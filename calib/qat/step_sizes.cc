#include "calib/qat/step_sizes.h"

#include <ATen/ops/stack.h>
#include <fmt/format.h>

#include <cmath>

namespace tare::qat {

size_t StepSizes::Add(const at::Tensor& units, int64_t columns, bool are_weights) {
  matrices_.push_back(
      {units, are_weights, units.new_zeros(units.sizes()), units.new_zeros({1, columns})});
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
  // After a few steps, a small gradient may be chance.
  const auto pooled = [&](const at::Tensor& sums) {
    return sums.lerp(sums.mean(), 1 / static_cast<double>(2 * steps));
  };
  std::vector<at::Tensor> logarithms;
  for (Matrix& matrix : matrices_) {
    const at::Tensor rows = pooled(matrix.by_row);
    const at::Tensor columns = pooled(matrix.by_column).div(matrix.by_column.mean()).nan_to_num(1);
    matrix.sizes = rows.mul(columns);
    if (matrix.are_weights) logarithms.push_back(rows.median().mul(columns.median()).log());
  }
  // A layer that no gradient has reached says nothing.
  const at::Tensor all = at::stack(logarithms);
  const at::Tensor usual = all.where(all.isfinite(), NAN).nanmean().exp();
  constexpr double kShareOfUsual = 0.3;
  constexpr double kMostRatio = 1e8;
  for (Matrix& matrix : matrices_) {
    matrix.sizes.div_(usual.mul(kShareOfUsual))
        .nan_to_num_(0)
        .clamp_max_(kMostRatio)
        .add_(1)
        .rsqrt_()
        .mul_(matrix.units);
  }
}

void StepSizes::Expose(State& state) const {
  for (size_t i = 0; i < matrices_.size(); ++i) {
    state[fmt::format("sensitivity/units/{}", i)] = matrices_[i].units;
    state[fmt::format("sensitivity/rows/{}", i)] = matrices_[i].by_row;
    state[fmt::format("sensitivity/columns/{}", i)] = matrices_[i].by_column;
  }
}

}  // namespace tare::qat
