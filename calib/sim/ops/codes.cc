#include "calib/sim/ops/codes.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

namespace tare::sim {
namespace {

constexpr int64_t kElementsPerTask = 32768;

// A tensor shaped like `like`, whose element i is element(i).
template <typename Out, typename Element>
at::Tensor Generate(const at::Tensor& like, const Element& element) {
  at::Tensor result = at::empty(like.sizes(), like.options().dtype<Out>());
  Out* data = result.mutable_data_ptr<Out>();
  at::parallel_for(0, result.numel(), kElementsPerTask, [&](int64_t begin, int64_t end) {
    // Local copies: a store through int8_t* might otherwise change them.
    Out* const out = data;
    const Element compute = element;
    for (int64_t i = begin; i < end; ++i) out[i] = static_cast<Out>(compute(i));
  });
  return result;
}

template <typename Out, typename In, typename Formula>
at::Tensor Map(const at::Tensor& tensor, const Formula& formula) {
  const at::Tensor dense = tensor.contiguous();
  return Generate<Out>(
      dense, [in = dense.const_data_ptr<In>(), formula](int64_t i) { return formula(in[i]); });
}

// Its codes are the centered codes of `grid`.
AffineParams WithoutZeroPoint(const AffineParams& grid) {
  return {grid.scale, 0, grid.min - grid.zero_point, grid.max - grid.zero_point};
}

void QuantizeRow(const float* real, int64_t count, AffineParams grid, float* codes) {
  for (int64_t i = 0; i < count; ++i) codes[i] = static_cast<float>(tare::Quantize(real[i], grid));
}

template <typename Sum, typename Out>
void RequantizeRow(const Sum* sums, const int32_t* bias, const float* multipliers, int64_t channels,
                   AffineParams grid, Out* codes) {
  for (int64_t c = 0; c < channels; ++c) {
    codes[c] =
        static_cast<Out>(Requantize(static_cast<int32_t>(sums[c]) + bias[c], multipliers[c], grid));
  }
}

template <typename Out>
at::Tensor RequantizeRows(const at::Tensor& sums, std::span<const int32_t> bias,
                          std::span<const float> multipliers, const AffineParams& grid) {
  const at::Tensor dense = sums.contiguous();
  at::Tensor codes = at::empty(dense.sizes(), dense.options().dtype<Out>());
  const int64_t channels = dense.size(-1);
  const auto run = [&, out = codes.mutable_data_ptr<Out>()](const auto* in) {
    at::parallel_for(0, dense.numel() / channels, kElementsPerTask / channels + 1,
                     [&](int64_t begin, int64_t end) {
                       for (int64_t i = begin * channels; i < end * channels; i += channels) {
                         RequantizeRow(in + i, bias.data(), multipliers.data(), channels, grid,
                                       out + i);
                       }
                     });
  };
  if (dense.is_floating_point()) {
    run(dense.const_data_ptr<float>());
  } else {
    run(dense.const_data_ptr<int32_t>());
  }
  return codes;
}

template <typename Out>
at::Tensor LookUpAs(const at::Tensor& codes, const at::Tensor& table) {
  return Map<Out, int8_t>(codes, [results = table.const_data_ptr<Out>()](int8_t code) {
    return results[code - INT8_MIN];
  });
}

}  // namespace

at::Tensor RoundToGrid(const at::Tensor& steps, const AffineParams& grid) {
  return Map<int8_t, float>(steps, [grid](float x) { return tare::RoundToGrid(x, grid); });
}

at::Tensor Quantize(const at::Tensor& real, const AffineParams& grid) {
  return Map<int8_t, float>(real, [grid](float x) { return tare::Quantize(x, grid); });
}

at::Tensor Dequantize(const at::Tensor& codes, const AffineParams& grid) {
  return Map<float, int8_t>(codes, [grid](int8_t code) { return tare::Dequantize(code, grid); });
}

at::Tensor Center(const at::Tensor& codes, const AffineParams& grid) {
  return Dequantize(codes, {.scale = 1.0f, .zero_point = grid.zero_point});
}

at::Tensor QuantizeCentered(const at::Tensor& real, std::span<const AffineParams> grids) {
  if (grids.size() == 1) {
    return Map<float, float>(
        real, [grid = WithoutZeroPoint(grids[0])](float x) { return tare::Quantize(x, grid); });
  }
  const at::Tensor dense = real.contiguous();
  at::Tensor centered = at::empty(dense.sizes(), dense.options());
  const int64_t depth = dense.numel() / dense.size(0);
  const float* in = dense.const_data_ptr<float>();
  float* out = centered.mutable_data_ptr<float>();
  at::parallel_for(0, dense.size(0), kElementsPerTask / depth + 1, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      QuantizeRow(in + row * depth, depth, WithoutZeroPoint(grids[row]), out + row * depth);
    }
  });
  return centered;
}

at::Tensor RequantizeChannels(const at::Tensor& sums, std::span<const int32_t> bias,
                              std::span<const float> multipliers, const AffineParams& grid) {
  return RequantizeRows<int8_t>(sums, bias, multipliers, grid);
}

at::Tensor RequantizeCentered(const at::Tensor& sums, std::span<const int32_t> bias,
                              std::span<const float> multipliers, const AffineParams& grid) {
  return RequantizeRows<float>(sums, bias, multipliers, WithoutZeroPoint(grid));
}

at::Tensor AddCodes(const at::Tensor& a, int32_t a_zero_point, const at::Tensor& b,
                    int32_t b_zero_point, const AddParams& params, const AffineParams& grid) {
  const at::Tensor dense_a = a.contiguous();
  const at::Tensor dense_b = b.contiguous();
  return Generate<int8_t>(a, [=, x = dense_a.const_data_ptr<int8_t>(),
                              y = dense_b.const_data_ptr<int8_t>()](int64_t i) {
    return AddCentered(x[i] - a_zero_point, y[i] - b_zero_point, params, grid);
  });
}

at::Tensor LookUp(const at::Tensor& codes, const at::Tensor& table) {
  return table.is_floating_point() ? LookUpAs<float>(codes, table) : LookUpAs<int8_t>(codes, table);
}

}  // namespace tare::sim
