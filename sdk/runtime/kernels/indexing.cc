#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "sdk/format/packing.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// Copies the rows that its first input names. Negative indices count from the end.
class RowsStep : public Step {
 public:
  RowsStep(Wiring wiring, const Layer& layer) : Step(std::move(wiring)), layer_(layer) {}

  Status Run() override {
    const int32_t rows =
        is_embedding() ? weights().shape()->Get(0) : static_cast<int32_t>(input(1).sizes[0]);
    const size_t count = input().count();
    const size_t length = output().count() / count;
    for (size_t i = 0; i < count; ++i) {
      const float index = input().floats()[i];
      if (!(index >= static_cast<float>(-rows) && index < static_cast<float>(rows))) {
        return InvalidArgument("index number " + std::to_string(i) + " is outside its " +
                               std::to_string(rows) +
                               " rows; check the token ids and the length of the sequence");
      }
      const auto row = static_cast<int32_t>(index);
      Copy(row < 0 ? row + rows : row, {output().floats() + i * length, length});
    }
    return {};
  }

 private:
  bool is_embedding() const { return inputs().size() == 1; }
  const schema::Tensor& weights() const { return layer_.input(Layer::kWeights); }

  void Copy(uint32_t row, std::span<float> to) const {
    const size_t first = row * to.size();
    if (!is_embedding() || format::IsFloat(weights())) {
      const float* from =
          is_embedding() ? layer_.constant<float>(Layer::kWeights).data() : input(1).floats();
      std::copy_n(from + first, to.size(), to.begin());
      return;
    }
    const auto zero_points = format::SpanOf(weights().zero_points());
    const AffineParams grid{weights().scales()->Get(row),
                            zero_points.empty() ? 0 : zero_points[row]};
    const auto packed = layer_.constant<uint8_t>(Layer::kWeights);
    const int32_t bits = weights().bits();
    for (size_t i = 0; i < to.size(); ++i) {
      to[i] = Dequantize(format::CodeAt(packed, bits, first + i), grid);
    }
  }

  Layer layer_;
};

// Writes the positions along an axis of its input, or else their number.
class CountStep : public Step {
 public:
  CountStep(Wiring wiring, size_t axis) : Step(std::move(wiring)), axis_(axis) {}

  Status Run() override {
    const size_t size = input().sizes[axis_];
    if (output().sizes.empty()) {
      *output().floats() = static_cast<float>(size);
    } else {
      for (size_t i = 0; i < size; ++i) output().floats()[i] = static_cast<float>(i);
    }
    return {};
  }

 private:
  size_t axis_;
};

}  // namespace

StepOr MakeStep(const schema::Gather& /*op*/, const Layer& layer, Wiring wiring) {
  return std::make_unique<RowsStep>(std::move(wiring), layer);
}

StepOr MakeStep(const schema::Embedding& /*op*/, const Layer& layer, Wiring wiring) {
  return std::make_unique<RowsStep>(std::move(wiring), layer);
}

StepOr MakeStep(const schema::Positions& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<CountStep>(std::move(wiring), op.axis());
}

StepOr MakeStep(const schema::AxisSize& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<CountStep>(std::move(wiring), op.axis());
}

}  // namespace tare::runtime::kernels
