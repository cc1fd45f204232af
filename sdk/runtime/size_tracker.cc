#include "sdk/runtime/size_tracker.h"

#include <algorithm>
#include <optional>
#include <type_traits>

#include "sdk/arith/integer.h"
#include "sdk/format/shapes.h"

namespace tare::runtime {
namespace {

void Fill(const schema::Tensor& tensor, const Operand& operand, float number) {
  VisitStorage(operand.type, [&]<typename T>(T element) {
    if constexpr (std::is_floating_point_v<T>) {
      element = number;
    } else {
      element = static_cast<T>(format::IsQuantized(tensor) ? Quantize(number, operand.grid)
                                                           : Truncate(number, operand.type));
    }
    std::fill_n(operand.as<T>(), operand.count(), element);
  });
}

class Tracker : public SizeTracker {
 public:
  Tracker(const schema::Model& model, uint32_t first, const format::ShapeResolver& at_first,
          std::span<Operand> operands)
      : model_(model),
        first_(first),
        at_first_(at_first),
        resolver_(at_first),
        operands_(operands),
        steps_(model.nodes()->size()) {
    for (const Operand& operand : operands) bounds_.push_back(operand.sizes);
  }

  void Add(uint32_t node, Step& step, std::span<std::byte> scratch) override {
    steps_[node].push_back({&step, scratch});
  }

  Result<bool> Before(uint32_t node) override {
    if (node < first_) return true;
    if (node == first_) resolver_ = at_first_;
    const Layer layer = LayerOf(node);
    TARE_ASSIGN_OR_RETURN(const Sizes sizes, resolver_.Infer(layer));
    if (!layer.traits().Counts()) TARE_RETURN_IF_ERROR(resolver_.Accept(layer, sizes));
    // No usual rule gives more for less, but a file may hold anything.
    if (Product(sizes) > Product(bounds_[layer.node().output()])) return Outgrown(layer);
    operands_[layer.node().output()].sizes = sizes;
    for (const uint32_t output : layer.more_outputs()) operands_[output].sizes = sizes;
    if (Product(sizes) == 0) return false;
    if (operands_[layer.node().inputs()->Get(0)].count() == 0) {
      if (const std::optional<float> number = format::ResultOfNothing(layer)) {
        Fill(layer.output(), operands_[layer.node().output()], *number);
        return false;
      }
    }
    for (const auto& [step, scratch] : steps_[node]) {
      TARE_ASSIGN_OR_RETURN(const size_t needed, step->Reshape());
      if (needed > scratch.size()) return Outgrown(layer);
      TARE_RETURN_IF_ERROR(step->Bind(scratch.data()));
    }
    return true;
  }

  Status After(uint32_t node) override {
    const Layer layer = LayerOf(node);
    if (!layer.traits().Counts()) return {};
    Operand& output = operands_[layer.node().output()];
    output.sizes[static_cast<uint8_t>(layer.traits().counted_axis)] =
        output.count() > 0 ? steps_[node][0].step->count() : 0;
    return resolver_.Accept(layer, output.sizes);
  }

  void Rewind() override {
    for (size_t i = 0; i < bounds_.size(); ++i) operands_[i].sizes = bounds_[i];
  }

 private:
  struct PlacedStep {
    Step* step;
    std::span<std::byte> scratch;
  };

  static Status Outgrown(const Layer& layer) {
    return InvalidArgument(layer.Where() +
                           ": for this data it needs more memory than at the bounds of its sizes");
  }

  Layer LayerOf(uint32_t node) const { return {model_, *model_.nodes()->Get(node)}; }

  const schema::Model& model_;
  uint32_t first_;
  format::ShapeResolver at_first_;
  format::ShapeResolver resolver_;
  std::span<Operand> operands_;
  // For each tensor.
  std::vector<Sizes> bounds_;
  std::vector<std::vector<PlacedStep>> steps_;
};

}  // namespace

Result<std::unique_ptr<SizeTracker>> MakeSizeTracker(const schema::Model& model,
                                                     const std::vector<size_t>& dimension_sizes,
                                                     std::span<Operand> operands) {
  const uint32_t first = format::FirstCountingNode(model);
  format::ShapeResolver resolver(model, dimension_sizes);
  for (uint32_t node = 0; node < first; ++node)
    TARE_RETURN_IF_ERROR(resolver.Resolve({model, *model.nodes()->Get(node)}));
  return std::make_unique<Tracker>(model, first, resolver, operands);
}

}  // namespace tare::runtime
