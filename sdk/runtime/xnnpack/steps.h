#ifndef TARE_SDK_RUNTIME_XNNPACK_STEPS_H_
#define TARE_SDK_RUNTIME_XNNPACK_STEPS_H_

#include "sdk/runtime/memory_budget.h"
#include "sdk/runtime/packed_layer.h"
#include "sdk/runtime/step.h"

// The integer layers that XNNPACK computes exactly, and the same ones in float.
namespace tare::runtime::xnnpack {

// Of a convolution, a fully connected layer or a channel affine.
PackedLayerOr Pack(const Layer& layer, const MemoryBudget& budget);

// Of a layer that is_hybrid.
PackedLayerOr PackHybrid(const Layer& layer, const MemoryBudget& budget);
// Whether that keeps two of its weights in a byte.
bool HasNibbles(const Layer& layer);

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
