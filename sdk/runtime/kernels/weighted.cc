#include <memory>
#include <utility>
#include <vector>

#include "sdk/runtime/kernels/avx2_conv/conv.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/xnnpack/library.h"

namespace tare::runtime::kernels {
namespace {

class Avx2ConvStep : public Step {
 public:
  Avx2ConvStep(Wiring wiring, std::unique_ptr<avx2_conv::Conv> conv)
      : Step(std::move(wiring)), conv_(std::move(conv)) {}

  Result<size_t> Reshape() override {
    const Sizes& x = input().sizes;
    return conv_->ScratchBytes(x[0], x[1], x[2], pthreadpool_get_threads_count(pool()));
  }

  Status Bind(std::byte* scratch) override {
    scratch_ = scratch;
    return {};
  }

  Status Run() override {
    const Sizes& x = input().sizes;
    conv_->Run(input().codes(), x[0], x[1], x[2], output().codes(), scratch_, pool());
    return {};
  }

 private:
  std::unique_ptr<avx2_conv::Conv> conv_;
  std::byte* scratch_ = nullptr;
};

}  // namespace

std::unique_ptr<Step> MakeFasterStep(const schema::Conv& op, const Layer& layer, Wiring wiring) {
  if (layer.is_float() || op.groups() != 1 || !xnnpack::UsesAvx2Kernels()) return nullptr;
  const std::vector<float> multipliers = layer.Multipliers();
  std::vector<int8_t> storage;
  auto conv = avx2_conv::Conv::Create({
      .window = format::WindowOf(*op.window()),
      .input_channels = static_cast<size_t>(layer.input(Layer::kWeights).shape()->Get(3)),
      .output_channels = multipliers.size(),
      .weights = layer.CenteredWeights(storage),
      .bias = layer.constant<int32_t>(Layer::kBias),
      .multipliers = multipliers,
      .input_zero_point = layer.input_grid().zero_point,
      .output = Bounded(layer.output_grid(), format::BoundsOf(op.bounds())),
  });
  if (conv == nullptr) return nullptr;
  return std::make_unique<Avx2ConvStep>(std::move(wiring), std::move(conv));
}

}  // namespace tare::runtime::kernels
