#ifndef TARE_SDK_RUNTIME_KERNELS_STEPS_H_
#define TARE_SDK_RUNTIME_KERNELS_STEPS_H_

#include <memory>

#include "sdk/arith/affine.h"
#include "sdk/runtime/step.h"

// The layers for which XNNPACK has no exact kernel.
namespace tare::runtime::kernels {

// A float table keeps this many results of each term, for each thread.
inline constexpr size_t kTermValues = 512;

// A fused PRelu keeps this many slopes more than it has channels.
inline constexpr size_t kSlopeRun = 512;

// Of a node that the plan fuses into a convolution.
std::unique_ptr<Activation> MakeActivation(const schema::Model& model, const schema::Node& node);

// A LookupTable of int8 values, and one in float.
StepOr MakeLookupStep(const Layer& layer, Wiring wiring);
StepOr MakeExpressionStep(const Layer& layer, Wiring wiring);

// For int8_t and float.
template <typename Element>
StepOr MakeMaxPoolStep(const Layer& layer, Wiring wiring);
template <typename Element>
StepOr MakeAveragePoolStep(const Layer& layer, Wiring wiring);

// For float, which also takes a Mean; for int8_t; and for int64_t, which stands for all integers.
template <typename Element>
StepOr MakeReduceStep(const Layer& layer, Wiring wiring);

// With a constant.
StepOr MakeIntegerPadStep(const Layer& layer, Wiring wiring);
StepOr MakeIntegerTransposeStep(const Layer& layer, Wiring wiring);

// Each is defined if a row of kernel_table.h calls it, and takes only the layers of that row.
#define TARE_DECLARE(Name) \
  StepOr MakeStep(const schema::Name& op, const Layer& layer, Wiring wiring);
TARE_OPERATORS(TARE_DECLARE)
#undef TARE_DECLARE

// Any operator of two tensors, in float; or a minimum, a maximum or a PRelu of codes. May work in
// place on an input that is not broadcast.
StepOr MakeBinaryStep(const Bounds& bounds, const Layer& layer, Wiring wiring);

// Limit codes to [grid.min, grid.max], or floats to the bounds. May work in place.
StepOr MakeClampStep(const AffineParams& grid, Wiring wiring);
StepOr MakeClampStep(const Bounds& bounds, Wiring wiring);

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_STEPS_H_
