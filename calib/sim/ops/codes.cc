#include "calib/sim/ops/codes.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>

#include <tuple>

#include "calib/sim/gpu/kernels.h"
#include "calib/sim/ops/cpu_float_passes.h"
#include "models/quant/bias_code.h"

namespace tare::sim {
namespace {

using gpu::Addresses;

template <typename T>
at::Tensor Like(const at::Tensor& tensor) {
  return at::empty(tensor.sizes(), tensor.options().dtype<T>());
}

template <typename Out>
at::Tensor QuantizeAs(const at::Tensor& real, const AffineParams& grid,
                      const at::Tensor& row_grids = {}) {
  const at::Tensor dense = real.contiguous();
  at::Tensor codes = Like<Out>(dense);
  const int64_t rows = row_grids.defined() ? row_grids.size(0) : 1;
  const Addresses on(dense.device());
  RunAnywhere(cuda::QuantizePass<Out>{rows, dense.numel() / rows, on.Of<float>(dense), grid,
                                      on.Of<AffineParams>(row_grids), on.Of<Out>(codes)},
              dense.device());
  return codes;
}

template <typename Out>
at::Tensor LookUpAs(const at::Tensor& codes, const at::Tensor& table) {
  const at::Tensor dense = codes.contiguous();
  at::Tensor results = Like<Out>(dense);
  const Addresses on(dense.device());
  RunAnywhere(cuda::LookUpPass<Out>{dense.numel(), on.Of<int8_t>(dense), on.Of<Out>(table),
                                    on.Of<Out>(results)},
              dense.device());
  return results;
}

}  // namespace

at::Tensor RoundToGrid(const at::Tensor& steps, const AffineParams& grid) {
  return Quantize(steps, {1.0f, grid.zero_point, grid.min, grid.max});
}

at::Tensor Quantize(const at::Tensor& real, const AffineParams& grid) {
  return QuantizeAs<int8_t>(real, grid);
}

at::Tensor Quantize(const at::Tensor& real, const at::Tensor& channel_grids) {
  return QuantizeAs<int8_t>(real, {}, channel_grids);
}

at::Tensor Dequantize(const at::Tensor& codes, const AffineParams& grid) {
  const at::Tensor dense = codes.contiguous();
  at::Tensor real = Like<float>(dense);
  const Addresses on(dense.device());
  RunAnywhere(cuda::DequantizePass{dense.numel(), on.Of<int8_t>(dense), grid, on.Of<float>(real)},
              dense.device());
  return real;
}

at::Tensor Center(const at::Tensor& codes, const AffineParams& grid, at::ScalarType type) {
  if (type == at::kFloat) return Dequantize(codes, {.scale = 1.0f, .zero_point = grid.zero_point});
  const at::Tensor dense = codes.contiguous();
  at::Tensor centered = Like<at::BFloat16>(dense);
  const Addresses on(dense.device());
  RunAnywhere(cuda::CenterPass{dense.numel(), on.Of<int8_t>(dense), grid.zero_point,
                               on.Of<cuda::Bfloat16>(centered)},
              dense.device());
  return centered;
}

at::Tensor QuantizeCentered(const at::Tensor& real, const AffineParams& grid) {
  return QuantizeAs<float>(real, grid);
}

at::Tensor QuantizeCentered(const at::Tensor& real, const at::Tensor& channel_grids) {
  return QuantizeAs<float>(real, {}, channel_grids);
}

at::Tensor ExtremesOfRows(const at::Tensor& rows) {
  if (rows.is_cpu()) {
    // LibTorch's aminmax is fast only without an axis.
    const auto [lows, highs] =
        rows.size(0) == 1 ? rows.aminmax() : std::tuple(rows.amin(1), rows.amax(1));
    return at::stack({lows.view({-1}), highs.view({-1})}, 1);
  }
  at::Tensor extremes = rows.new_empty({rows.size(0), 2});
  const Addresses on(rows.device());
  gpu::Launch(cuda::MinMaxPass{rows.size(0), rows.size(1), on.Of<float>(rows),
                               on.Of<cuda::Extremes>(extremes)},
              rows.device());
  return extremes;
}

at::Tensor GridsOfRows(const at::Tensor& rows) {
  const at::Tensor extremes = ExtremesOfRows(rows);
  at::Tensor grids = rows.new_empty({rows.size(0), sizeof(AffineParams) / sizeof(float)});
  const Addresses on(rows.device());
  RunAnywhere(
      cuda::RowGridPass{rows.size(0), on.Of<cuda::Extremes>(extremes), on.Of<AffineParams>(grids)},
      rows.device());
  return grids;
}

RoundedRows RoundRows(const at::Tensor& real, int64_t rows, const DynamicGrid& grid) {
  const at::Tensor dense = real.contiguous().view({rows, -1});
  const at::Tensor extremes = ExtremesOfRows(dense);
  RoundedRows rounded{Like<float>(real), Like<bool>(real)};
  const Addresses on(real.device());
  RunAnywhere(
      cuda::RoundRowsPass{rows, dense.size(1), on.Of<float>(dense), on.Of<cuda::Extremes>(extremes),
                          grid, on.Of<float>(rounded.real), on.Of<bool>(rounded.inside)},
      real.device());
  return rounded;
}

Rescaling RescalingOf(const at::Tensor& bias, const at::Tensor& channel_grids, float input_scale,
                      float output_scale) {
  Rescaling rescaling{Like<int32_t>(bias), Like<float>(bias)};
  const Addresses on(at::kCPU);
  const auto* grids = on.Of<AffineParams>(channel_grids);
  const auto* real = on.Of<float>(bias);
  auto* codes = on.Of<int32_t>(rescaling.bias);
  auto* multipliers = on.Of<float>(rescaling.multipliers);
  for (int64_t c = 0; c < bias.numel(); ++c) {
    codes[c] = BiasCode(real[c], input_scale, grids[c].scale);
    multipliers[c] = ProductMultiplier(input_scale, grids[c].scale, output_scale);
  }
  return rescaling;
}

at::Tensor RequantizeChannels(const at::Tensor& sums, const Rescaling& rescaling,
                              const AffineParams& grid, at::Tensor codes) {
  const at::Tensor dense = sums.contiguous();
  if (!codes.defined()) codes = Like<int8_t>(dense);
  const int64_t channels = dense.size(-1);
  const Addresses on(dense.device());
  const auto pass = [&]<typename Sum>(const Sum* in) {
    return cuda::RequantizePass<Sum>{dense.numel() / channels,
                                     channels,
                                     in,
                                     on.Of<int32_t>(rescaling.bias),
                                     on.Of<float>(rescaling.multipliers),
                                     grid,
                                     on.Of<int8_t>(codes)};
  };
  if (dense.is_cpu() && dense.is_floating_point()) {
    RunOnCpu(pass(on.Of<float>(dense)));
  } else {
    RunAnywhere(pass(on.Of<int32_t>(dense)), dense.device());
  }
  return codes;
}

at::Tensor AddCodes(const at::Tensor& a, int32_t a_zero_point, const at::Tensor& b,
                    int32_t b_zero_point, const AddParams& params, const AffineParams& grid) {
  const at::Tensor dense_a = a.contiguous();
  const at::Tensor dense_b = b.contiguous();
  at::Tensor codes = Like<int8_t>(a);
  const Addresses on(a.device());
  RunAnywhere(cuda::AddPass{a.numel(), on.Of<int8_t>(dense_a), a_zero_point, on.Of<int8_t>(dense_b),
                            b_zero_point, params, grid, on.Of<int8_t>(codes)},
              a.device());
  return codes;
}

at::Tensor LookUp(const at::Tensor& codes, const at::Tensor& table) {
  return table.is_floating_point() ? LookUpAs<float>(codes, table) : LookUpAs<int8_t>(codes, table);
}

}  // namespace tare::sim
