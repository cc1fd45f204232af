#include "sdk/runtime/lower.h"

#include <utility>

#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/kernels/x86/packed_conv.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime {
namespace {

struct Lowering {
  const Layer& layer;
  const PackedLayer* packed;
  const Wiring& wiring;
  Steps& steps;

  Status Append(StepOr step) const {
    if (!step.ok()) return step.status();
    steps.push_back(*std::move(step));
    return {};
  }
  Status OnPacked() const { return Append(packed->MakeStep(wiring)); }
  Status OnXnnpack(const auto& op) const { return Append(xnnpack::MakeStep(op, layer, wiring)); }
  Status OnSdk(const auto& op) const { return Append(kernels::MakeStep(op, layer, wiring)); }

  // For a kernel that takes no limits. An 8-bit grid mostly ends at the bounds,
  // and then saturation does the clamping.
  Status ThenClamp(const auto& op, const Bounds& bounds) const {
    TARE_RETURN_IF_ERROR(OnXnnpack(op));
    const Wiring in_place{{wiring.output}, wiring.output, wiring.pool};
    if (layer.is_float()) {
      return bounds == Bounds{} ? Status() : Append(kernels::MakeClampStep(bounds, in_place));
    }
    const AffineParams limits = Bounded(layer.output_grid(), bounds);
    if (limits.min == INT8_MIN && limits.max == INT8_MAX) return {};
    return Append(kernels::MakeClampStep(limits, in_place));
  }
  Status BinaryOnSdk(const schema::Bounds* bounds) const {
    return Append(kernels::MakeBinaryStep(format::BoundsOf(bounds), layer, wiring));
  }
  // XNNPACK's float kernels flush subnormal numbers to zero, and sum in their own order.
  bool fixed_order() const { return layer.node().fixed_order(); }
  Status Binary(const auto& op) const {
    return fixed_order() ? BinaryOnSdk(op.bounds()) : ThenClamp(op, format::BoundsOf(op.bounds()));
  }

  Status operator()(const schema::Conv& /*op*/) const { return OnPacked(); }
  Status operator()(const schema::FullyConnected& /*op*/) const { return OnPacked(); }
  Status operator()(const schema::ChannelAffine& /*op*/) const { return OnPacked(); }
  Status operator()(const schema::Add& op) const { return Binary(op); }
  Status operator()(const schema::Subtract& op) const { return Binary(op); }
  Status operator()(const schema::Multiply& op) const { return Binary(op); }
  Status operator()(const schema::Lookup& op) const { return OnSdk(op); }
  Status operator()(const schema::MaxPool& op) const {
    return xnnpack::SupportsMaxPool(op, layer) ? OnXnnpack(op) : OnSdk(op);
  }
  Status operator()(const schema::AveragePool& op) const { return OnSdk(op); }
  Status operator()(const schema::Mean& op) const {
    return fixed_order() ? OnSdk(op) : ThenClamp(op, {});
  }
  Status operator()(const schema::Concat& op) const { return OnSdk(op); }
  Status operator()(const schema::Pad& op) const {
    return op.mode() == schema::PadMode::Constant ? OnXnnpack(op) : OnSdk(op);
  }
  Status operator()(const schema::Reshape& /*op*/) const { return {}; }
  Status operator()(const schema::Transpose& op) const {
    return kernels::InterleavesColours(op, layer) ? OnSdk(op) : OnXnnpack(op);
  }
  Status operator()(const schema::Softmax& op) const {
    return layer.is_float() && !fixed_order() ? OnXnnpack(op) : OnSdk(op);
  }
  Status operator()(const schema::Convert& op) const { return OnSdk(op); }
  Status operator()(const schema::Minimum& op) const { return BinaryOnSdk(op.bounds()); }
  Status operator()(const schema::Maximum& op) const { return BinaryOnSdk(op.bounds()); }
  Status operator()(const schema::PRelu& op) const { return BinaryOnSdk(op.bounds()); }
  Status operator()(const schema::Slice& op) const { return OnSdk(op); }
  Status operator()(const schema::ResizeNearest& op) const { return OnSdk(op); }
  Status operator()(const schema::ResizeBilinear& op) const { return OnSdk(op); }
  Status operator()(const schema::ArgMax& op) const { return OnSdk(op); }
  Status operator()(const schema::Pairwise& op) const { return BinaryOnSdk(op.bounds()); }
  Status operator()(const schema::MatMul& op) const { return OnXnnpack(op); }
  Status operator()(const schema::Normalize& op) const { return OnSdk(op); }
  Status operator()(const schema::Gather& op) const { return OnSdk(op); }
  Status operator()(const schema::Embedding& op) const { return OnSdk(op); }
  Status operator()(const schema::Positions& op) const { return OnSdk(op); }
  Status operator()(const schema::AxisSize& op) const { return OnSdk(op); }
};

}  // namespace

std::span<const uint32_t> ActivationInputs(const Layer& layer) {
  const auto inputs = format::SpanOf(layer.node().inputs());
  const bool all = layer.Visit([]<typename Op>(const Op& /*op*/) {
    return format::Broadcasting<Op> ||
           format::AnyOf<Op, schema::Concat, schema::MatMul, schema::Gather>;
  });
  return all ? inputs : inputs.first(1);
}

bool HasWeights(const Layer& layer) {
  const schema::Op op = layer.node().op_type();
  return op == schema::Op::Conv || op == schema::Op::FullyConnected ||
         op == schema::Op::ChannelAffine;
}

PackedLayerOr Pack(const Layer& layer, const MemoryBudget& budget) {
#ifdef __x86_64__
  PackedLayerOr faster = kernels::PackForX86(layer, budget);
  if (!faster.ok() || *faster != nullptr) return faster;
#endif
  return layer.is_hybrid() ? xnnpack::PackHybrid(layer, budget) : xnnpack::Pack(layer, budget);
}

Result<Steps> Lower(const Layer& layer, const PackedLayer* packed, const Wiring& wiring) {
  Steps steps;
  TARE_RETURN_IF_ERROR(layer.Visit(Lowering{layer, packed, wiring, steps}));
  return steps;
}

double StepBytes(const Layer& layer, const Sizes& output, size_t threads) {
  // The objects themselves: two steps, an XNNPACK operator and a table at most.
  constexpr double kFixed = 4096;
  constexpr double kPerTerm = kernels::kTermValues * sizeof(float);
  double bytes = kFixed + static_cast<double>(layer.input_count()) * sizeof(Operand*) +
                 xnnpack::BufferBytes(layer, output);
  if (const schema::Lookup* lookup = layer.node().op_as_Lookup(); lookup && layer.is_float()) {
    bytes += kPerTerm * lookup->expression()->size() * static_cast<double>(threads);
  }
  return bytes;
}

}  // namespace tare::runtime
