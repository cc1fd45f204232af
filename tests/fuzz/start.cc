#include <algorithm>
#include <memory>
#include <utility>

#include "sdk/arith/limits.h"
#include "tests/fuzz/draws.h"
#include "tests/fuzz/grow.h"
#include "tests/support/draft.h"

namespace tare::fuzz {
namespace {

using draft::Draft;
using draft::Grid;
using draft::Shape;

std::unique_ptr<draft::PreprocessingT> DrawPreprocessing(Dice& dice) {
  auto steps = std::make_unique<draft::PreprocessingT>();
  steps->fit = static_cast<draft::Fit>(dice.Int(0, static_cast<int>(draft::Fit::MAX)));
  steps->resize = dice.OneIn(2) ? 0 : DrawSize(dice, 20);
  steps->interpolation = dice.OneOf({draft::Interpolation::Pillow, draft::Interpolation::OpenCv});
  steps->bgr = dice.OneIn(2);
  steps->channels_first = dice.OneIn(2);
  steps->divisor = 255;
  steps->mean = {0.4f, 0.5f, 0.6f};
  steps->deviation = {0.1f, 0.2f, 0.3f};
  return steps;
}

}  // namespace

std::vector<std::byte> StartModel(Dice& dice) {
  Shape shape(dice.OneIn(3) ? dice.Int(0, kMaxRank) : 4);
  std::ranges::generate(shape, [&] { return dice.Int(1, shape.size() > 4 ? 3 : 7); });
  if (!shape.empty() && dice.OneIn(2)) shape.back() = dice.Int(1, 70);
  if (shape.size() == 4) shape[0] = dice.Int(1, 2);

  Draft model;
  const uint32_t x =
      model.AddInput(shape, dice.OneIn(3) ? Grid() : DrawGrid(dice, DrawScale(dice), /*bits=*/8));
  if (dice.OneIn(5)) {
    model.SetType(
        x, static_cast<draft::ElementType>(dice.Int(0, static_cast<int>(draft::ElementType::MAX))));
    model.inputs[0]->index_limit = 100;
  } else if (shape.size() >= 3 && dice.OneIn(4)) {
    auto& steps = model.inputs[0]->preprocessing = DrawPreprocessing(dice);
    shape.rbegin()[steps->channels_first ? 2 : 0] = dice.OneOf({1, 3});
    model.tensors[x]->shape = shape;
  }
  for (uint32_t axis = 0; axis < shape.size(); ++axis) {
    if (dice.OneIn(3)) model.NameAxis(x, axis, std::exchange(model.tensors[x]->shape[axis], 1));
  }
  model.AddOutput(x);
  model.self_test = std::make_unique<draft::SelfTestT>();
  return model.ToFile();
}

}  // namespace tare::fuzz
