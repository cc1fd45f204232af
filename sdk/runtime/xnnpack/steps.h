#ifndef TARE_SDK_RUNTIME_XNNPACK_STEPS_H_
#define TARE_SDK_RUNTIME_XNNPACK_STEPS_H_

#include "sdk/runtime/memory_budget.h"
#include "sdk/runtime/packed_layer.h"
#include "sdk/runtime/step.h"

// The integer layers that XNNPACK computes exactly, and the same ones in float.
namespace tare::runtime::xnnpack {

// For int8_t and float. A channel affine is a convolution too.
template <typename Element>
PackedLayerOr PackConv(const Layer& layer, const MemoryBudget& budget);
template <typename Element>
PackedLayerOr PackFullyConnected(const Layer& layer, const MemoryBudget& budget);

// Of a layer that is_hybrid. It keeps 4 or 8 bits for each weight.
template <int kBits>
PackedLayerOr PackHybrid(const Layer& layer, const MemoryBudget& budget);

// A bound on the buffers that XNNPACK allocates when it reshapes a layer to this output.
double BufferBytes(const Layer& layer, const Sizes& output);

// These four leave bounds and narrow limits to the caller: XNNPACK takes none for them.
StepOr MakeStep(const schema::Add& op, const Layer& layer, Wiring wiring);
StepOr MakeStep(const schema::Subtract& op, const Layer& layer, Wiring wiring);
StepOr MakeStep(const schema::Multiply& op, const Layer& layer, Wiring wiring);
StepOr MakeStep(const schema::Mean& op, const Layer& layer, Wiring wiring);

bool SupportsMaxPool(const schema::MaxPool& op, const Layer& layer);
StepOr MakeStep(const schema::MaxPool& op, const Layer& layer, Wiring wiring);

// In float only.
StepOr MakeStep(const schema::Softmax& op, const Layer& layer, Wiring wiring);
StepOr MakeStep(const schema::MatMul& op, const Layer& layer, Wiring wiring);

// With a constant only.
StepOr MakeStep(const schema::Pad& op, const Layer& layer, Wiring wiring);
StepOr MakeStep(const schema::Transpose& op, const Layer& layer, Wiring wiring);

}  // namespace tare::runtime::xnnpack

#endif  // TARE_SDK_RUNTIME_XNNPACK_STEPS_H_
