#ifndef TARE_SDK_RUNTIME_XNNPACK_STEPS_H_
#define TARE_SDK_RUNTIME_XNNPACK_STEPS_H_

#include "sdk/runtime/memory_budget.h"
#include "sdk/runtime/packed_layer.h"
#include "sdk/runtime/step.h"

// The int8 layers that XNNPACK computes exactly, and those that only move elements.
namespace tare::runtime::xnnpack {

// A channel affine is a convolution too.
PackedLayerOr PackConv(const Layer& layer, const MemoryBudget& budget);
PackedLayerOr PackFullyConnected(const Layer& layer, const MemoryBudget& budget);

// Of a linear layer from int8 or float to float. It keeps 4 or 8 bits for each weight.
template <int kBits>
PackedLayerOr PackHybrid(const Layer& layer, const MemoryBudget& budget);

// A bound on the buffers that XNNPACK allocates when it reshapes a layer to this output.
double BufferBytes(const Layer& layer, const Sizes& output);

bool SupportsMaxPool(const schema::MaxPool& op, const Layer& layer);

// Each is defined if a row of kernel_table.h calls it, and takes only the layers of that row. None
// applies bounds or narrow limits, since XNNPACK takes none for them.
#define TARE_DECLARE(Name) \
  StepOr MakeStep(const schema::Name& op, const Layer& layer, Wiring wiring);
TARE_OPERATORS(TARE_DECLARE)
#undef TARE_DECLARE

}  // namespace tare::runtime::xnnpack

#endif  // TARE_SDK_RUNTIME_XNNPACK_STEPS_H_
