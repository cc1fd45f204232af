#include "calib/sim/ops/in_order.h"

#include <ATen/ops/scalar_tensor.h>
#include <c10/util/accumulate.h>

#include <utility>
#include <vector>

#include "calib/sim/gpu/kernels.h"
#include "calib/sim/ops/cpu_float_passes.h"
#include "calib/sim/ops/gpu_windows.h"

namespace tare::sim {

at::Tensor FunctionOf(Function function, const at::Tensor& a, const at::Tensor& b,
                      bool ends_layer) {
  const at::Tensor left = a.contiguous();
  const at::Tensor right = b.is_same(a) ? left : b.contiguous();
  const bool takes_left = std::pair(a.numel(), a.dim()) >= std::pair(b.numel(), b.dim());
  at::Tensor results = a.new_empty(takes_left ? a.sizes() : b.sizes());
  const int64_t count = results.numel();
  const gpu::Addresses on(a.device());
  RunAnywhere(cuda::FunctionPass{function, count, on.Of<float>(left), a.numel() == count ? 1 : 0,
                                 on.Of<float>(right), b.numel() == count ? 1 : 0,
                                 ends_layer ? 0.0f : -0.0f, on.Of<float>(results)},
              a.device());
  return results;
}

at::Tensor ProductInOrder(const at::Tensor& a, const at::Tensor& b, const at::Tensor& bias,
                          const Bounds& bounds) {
  const at::Tensor left = a.contiguous();
  const at::Tensor right = b.contiguous();
  const at::Tensor dense_bias = bias.defined() ? bias.contiguous() : bias;
  at::Tensor results = a.new_empty({a.size(0), a.size(1), b.size(2)});
  const gpu::Addresses on(a.device());
  RunAnywhere(cuda::ProductPass{a.size(0), a.size(1), a.size(2), b.size(2), on.Of<float>(left),
                                on.Of<float>(right), on.Of<float>(dense_bias), bounds,
                                on.Of<float>(results)},
              a.device());
  return results;
}

at::Tensor DepthwiseInOrder(const Window2d& window, const at::Tensor& x, const at::Tensor& weights,
                            const at::Tensor& bias, const Bounds& bounds) {
  const at::Tensor dense = x.contiguous();
  const at::Tensor by_tap = weights.flatten(1).t().contiguous();
  const at::Tensor dense_bias = bias.contiguous();
  at::Tensor results = NewResult(window, x, at::kFloat);
  const gpu::Addresses on(x.device());
  ForEachRun(window, x.sizes(), x.size(4), [&](const cuda::Sliding& run, int64_t first) {
    RunAnywhere(
        cuda::FloatDepthwisePass{run, ImageOf<float>(dense, first), on.Of<float>(by_tap),
                                 on.Of<float>(dense_bias), bounds, ImageOf<float>(results, first)},
        x.device());
  });
  return results;
}

at::Tensor RowSums(const at::Tensor& x) {
  const at::Tensor dense = x.contiguous();
  std::vector<int64_t> sizes = x.sizes().vec();
  sizes.back() = 1;
  at::Tensor sums = x.new_empty(sizes, at::kDouble);
  const gpu::Addresses on(x.device());
  RunAnywhere(cuda::RowSumPass{sums.numel(), x.size(-1), on.Of<float>(dense), on.Of<double>(sums)},
              x.device());
  return sums;
}

at::Tensor SoftmaxOfRows(const at::Tensor& x) {
  const at::Tensor dense = x.contiguous();
  at::Tensor results = x.new_empty(x.sizes());
  const gpu::Addresses on(x.device());
  RunAnywhere(cuda::SoftmaxPass{x.numel() / x.size(-1), x.size(-1), on.Of<float>(dense),
                                on.Of<float>(results)},
              x.device());
  return results;
}

at::Tensor SerialSums(const at::Tensor& x, int64_t axis, bool is_cumulative) {
  const at::Tensor dense = x.contiguous();
  std::vector<int64_t> sizes = x.sizes().vec();
  if (!is_cumulative) sizes[axis] = 1;
  at::Tensor sums = x.new_empty(sizes);
  const gpu::Addresses on(x.device());
  RunAnywhere(cuda::SerialSumPass{c10::multiply_integers(x.sizes().slice(0, axis)), x.size(axis),
                                  c10::multiply_integers(x.sizes().slice(axis + 1)),
                                  on.Of<float>(dense), is_cumulative, on.Of<float>(sums)},
              x.device());
  return sums;
}

at::Tensor DividedBy(const at::Tensor& x, int64_t count) {
  return x.div(at::scalar_tensor(count, x.options()));
}

}  // namespace tare::sim
