#include <algorithm>
#include <memory>
#include <vector>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/kernels/table.h"

namespace tare::runtime::kernels {
namespace {

class TableActivation : public Activation {
 public:
  explicit TableActivation(const Layer& layer) : table_(layer.constant<int8_t>(Layer::kTable)) {}

  void Apply(void* tensor, size_t first, size_t count) const override {
    int8_t* values = static_cast<int8_t*>(tensor) + first;
    table_.Map(values, count, values);
  }

 private:
  Table table_;
};

void ApplySlopes(const float* __restrict slopes, AffineParams from, AffineParams to, size_t count,
                 int8_t* __restrict values) {
  for (size_t i = 0; i < count; ++i) {
    const float x = Dequantize(values[i], from);
    const float scaled = x * slopes[i];
    values[i] = static_cast<int8_t>(Quantize(x < 0 ? scaled : x, to));
  }
}

class PReluActivation : public Activation {
 public:
  PReluActivation(const Layer& layer, const std::vector<int8_t>& slopes)
      : from_(layer.input_grid()),
        to_(Bounded(layer.output_grid(), format::BoundsOf(layer.node().op_as_PRelu()->bounds()))),
        channels_(slopes.size()),
        slopes_(channels_ + kBlock) {
    const AffineParams grid = layer.input_grid(1);
    for (size_t i = 0; i < slopes_.size(); ++i)
      slopes_[i] = Dequantize(slopes[i % channels_], grid);
  }

  void Apply(void* tensor, size_t first, size_t count) const override {
    for (size_t at = first; at < first + count; at += kBlock) {
      WithWideVectors([slopes = &slopes_[at % channels_], from = from_, to = to_,
                       run = std::min(kBlock, first + count - at),
                       values = static_cast<int8_t*>(tensor) + at] {
        ApplySlopes(slopes, from, to, run, values);
      });
    }
  }

 private:
  AffineParams from_;
  AffineParams to_;
  size_t channels_;
  // Repeated, so that a run may start at any channel, and fills the vectors however few there are.
  std::vector<float> slopes_;
};

}  // namespace

std::unique_ptr<Activation> MakeTableActivation(const Layer& layer, const Operand& /*output*/) {
  return std::make_unique<TableActivation>(layer);
}

std::unique_ptr<Activation> MakePReluActivation(const Layer& layer, const Operand& /*output*/) {
  return std::make_unique<PReluActivation>(layer, format::CodesOf(layer.model(), layer.input(1)));
}

}  // namespace tare::runtime::kernels
