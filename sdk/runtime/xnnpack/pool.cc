#include <utility>
#include <vector>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime::xnnpack {
namespace {

Result<Operator> CreateMaxPool(const Window2d& window) {
  const auto& [height, width] = window;
  return Create(xnn_create_max_pooling2d_nhwc_s8, height.pad_before, width.pad_after,
                height.pad_after, width.pad_before, height.size, width.size, height.stride,
                width.stride, height.dilation, width.dilation, INT8_MIN, INT8_MAX, /*flags=*/0);
}

class MaxPoolStep : public OperatorStep {
 public:
  MaxPoolStep(Wiring wiring, Operator op, const Window2d& window)
      : OperatorStep(std::move(wiring), std::move(op)), window_(window) {}

  Result<size_t> Reshape() override {
    const Sizes& x = input().sizes;
    // XNNPACK keeps its pointers to the pixels until the height or the width changes.
    if (channels_ != 0 && channels_ != x[3]) {
      TARE_ASSIGN_OR_RETURN(Operator fresh, CreateMaxPool(window_));
      Replace(std::move(fresh));
    }
    channels_ = x[3];
    return WithScratch(Check(xnn_reshape_max_pooling2d_nhwc_s8(op(), x[0], x[1], x[2], x[3], x[3],
                                                               x[3], nullptr, nullptr, pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    return Check(xnn_setup_max_pooling2d_nhwc_s8(op(), input().codes(), output().codes()));
  }

 private:
  Window2d window_;
  size_t channels_ = 0;
};

class MeanStep : public OperatorStep {
 public:
  MeanStep(Wiring wiring, Operator op, const schema::Mean& mean)
      : OperatorStep(std::move(wiring), std::move(op)),
        axes_(mean.axes()->begin(), mean.axes()->end()) {}

  Result<size_t> Reshape() override {
    const Sizes& x = input().sizes;
    size_t scratch = 0;
    size_t alignment = 0;
    TARE_RETURN_IF_ERROR(Check(xnn_reshape_reduce_nd(op(), axes_.size(), axes_.data(), x.size(),
                                                     x.data(), &scratch, &alignment, pool())));
    return scratch;
  }

  Status Bind(std::byte* scratch) override {
    return Check(xnn_setup_reduce_nd(op(), scratch, input().data, output().data));
  }

 private:
  std::vector<int64_t> axes_;
};

}  // namespace

// XNNPACK refuses a 1x1 window and gaps between windows. With dilation, what it
// reads in place of padding can lie outside the window.
bool SupportsMaxPool(const schema::MaxPool& op, const Layer& layer) {
  if (!layer.is_int8()) return false;
  const Window2d window = format::WindowOf(*op.window());
  const auto dense = [](const WindowAxis& axis) {
    return axis.dilation == 1 && axis.stride <= axis.size;
  };
  return dense(window.height) && dense(window.width) && window.height.size * window.width.size > 1;
}

StepOr MakeStep(const schema::MaxPool& op, const Layer& /*layer*/, Wiring wiring) {
  const Window2d window = format::WindowOf(*op.window());
  return MakeOperatorStep<MaxPoolStep>(std::move(wiring), CreateMaxPool(window), window);
}

StepOr MakeStep(const schema::Mean& op, const Layer& layer, Wiring wiring) {
  const xnn_quantization_params x = ParamsOf(layer.input(0));
  const xnn_quantization_params y = ParamsOf(layer.output());
  return MakeOperatorStep<MeanStep>(
      std::move(wiring),
      Create(xnn_create_reduce_nd, xnn_reduce_mean, xnn_datatype_qint8, &x, &y, /*flags=*/0), op);
}

}  // namespace tare::runtime::xnnpack
