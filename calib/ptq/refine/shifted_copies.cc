#include "calib/ptq/refine/shifted_copies.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>

#include "calib/data/images/image_input.h"
#include "calib/data/training/augmentation.h"
#include "calib/sim/tensors.h"

namespace tare::refine {

std::optional<at::Tensor> ShiftedCopy(const Graph& graph, const at::Tensor& call,
                                      std::mt19937_64& random) {
  if (graph.inputs.size() != 1 || call.dim() != 4) return std::nullopt;
  const Port& port = graph.inputs[0];
  const std::array inputs{DataInput{port.name, ToShape(call.sizes().vec()), port.preprocessing}};
  const Result<ImageInput> image = AsImageInput(inputs[0]);
  if (!image.ok()) return std::nullopt;
  const auto most =
      static_cast<int32_t>(std::min(image->height.factor(), image->width.factor()) / 8);
  const auto augmentation = feed::Augmentation::Create(inputs, most, /*flip=*/false);
  if (most == 0 || !augmentation.ok()) return std::nullopt;
  at::Tensor copy = at::empty(call.sizes());
  augmentation->CopySample(0, augmentation->Draw(random), sim::SpanOf<float>(call.contiguous()),
                           sim::MutableSpanOf<float>(copy));
  return copy;
}

}  // namespace tare::refine
