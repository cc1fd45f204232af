// Linked into a runner with --wrap, this makes output channel 2 of every fully
// connected layer too high: by three steps, or if it is hybrid by 0.002 in its sum.
// With AVX2 or VNNI, integer layers do not pass through XNNPACK, and so stay right.
#include <xnnpack.h>

#include <cmath>
#include <vector>

// The linker prescribes these names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

decltype(xnn_create_fully_connected_nc_qs8_qc8w) __real_xnn_create_fully_connected_nc_qs8_qc8w;

xnn_status __wrap_xnn_create_fully_connected_nc_qs8_qc8w(
    size_t inputs, size_t outputs, size_t input_stride, size_t output_stride,
    int8_t input_zero_point, float input_scale, const float* weight_scales, const int8_t* weights,
    const int32_t* bias, int8_t output_zero_point, float output_scale, int8_t min, int8_t max,
    uint32_t flags, xnn_code_cache_t code_cache, xnn_weights_cache_t weights_cache,
    xnn_operator_t* op) {
  std::vector<int32_t> wrong(bias, bias + outputs);
  wrong.at(2) +=
      static_cast<int32_t>(std::lround(3 * output_scale / (input_scale * weight_scales[2])));
  return __real_xnn_create_fully_connected_nc_qs8_qc8w(
      inputs, outputs, input_stride, output_stride, input_zero_point, input_scale, weight_scales,
      weights, wrong.data(), output_zero_point, output_scale, min, max, flags, code_cache,
      weights_cache, op);
}

decltype(xnn_create_fully_connected_nc_qd8_f32_qc8w)
    __real_xnn_create_fully_connected_nc_qd8_f32_qc8w;

xnn_status __wrap_xnn_create_fully_connected_nc_qd8_f32_qc8w(
    size_t inputs, size_t outputs, size_t input_stride, size_t output_stride,
    const float* weight_scales, const int8_t* weights, const float* bias, float min, float max,
    uint32_t flags, xnn_code_cache_t code_cache, xnn_weights_cache_t weights_cache,
    xnn_operator_t* op) {
  std::vector<float> wrong(bias, bias + outputs);
  wrong.at(2) += 0.002f;
  return __real_xnn_create_fully_connected_nc_qd8_f32_qc8w(
      inputs, outputs, input_stride, output_stride, weight_scales, weights, wrong.data(), min, max,
      flags, code_cache, weights_cache, op);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
