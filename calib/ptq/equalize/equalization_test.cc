#include <ATen/Context.h>
#include <ATen/ops/logspace.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "calib/ptq/calibration.h"
#include "calib/sim/feeds.h"
#include "tests/support/calibration.h"
#include "tests/support/results.h"

namespace tare {
namespace {

constexpr int64_t kChannels = 8;

// Networks whose first layer has channels of very different sizes, which the second evens out.
class EqualizationTest : public testing::Test {
 protected:
  EqualizationTest() {
    at::manual_seed(1);
    images_ = at::randn({64, 1, 6, 6, 4});
  }

  ValueId Constant(const at::Tensor& tensor) {
    return graph_.AddConstant("constant", ToShape(tensor.sizes().vec()),
                              sim::ToVector<float>(tensor));
  }

  ValueId Layer(Conv conv, ValueId x, const at::Tensor& weights, at::Tensor bias = {}) {
    if (!bias.defined()) bias = at::zeros({weights.size(0)});
    conv.window.height.size = conv.window.width.size = static_cast<int32_t>(weights.size(1));
    return Add(conv, {x, Constant(weights), Constant(bias)});
  }

  ValueId Add(const Op& op, const std::vector<ValueId>& inputs) {
    return Must(graph_.AddNode(std::to_string(graph_.nodes.size()), op, inputs));
  }

  ValueId Uneven(const Bounds& bounds = {}, const at::Tensor& bias = {}) {
    Conv conv;
    conv.bounds = bounds;
    return Layer(conv, input_, sim::ScaleChannels(at::randn({kChannels, 1, 1, 4}), sizes_), bias);
  }

  void EndInDepthwise(ValueId x) {
    Conv conv;
    conv.groups = kChannels;
    const at::Tensor weights =
        sim::ScaleChannels(at::randn({kChannels, 3, 3, 1}), sizes_.reciprocal());
    graph_.outputs.push_back({"y", Layer(conv, x, weights)});
  }

  std::unique_ptr<Prepared> Calibrated(const Recipe& recipe) {
    std::unique_ptr<Prepared> model = Must(Prepared::Create(graph_, recipe));
    CalibrationData data = OneBatch(graph_, ToArrays(std::vector{images_}));
    Must(Calibrate(*model, data));
    return model;
  }

  double SqnrDb(const Graph& graph, bool rounds) const {
    const auto run = [&](const Graph& each) {
      sim::Executor executor(each);
      executor.SetQuantizers(rounds);
      return Must(executor.Run(ToFeeds(each, std::vector{images_}), ValuesOf(each.outputs)))[0];
    };
    const at::Tensor wanted = run(graph_);
    return 20 * std::log10(wanted.norm().div(run(graph).sub(wanted).norm()).item<double>());
  }

  void ExpectAGainOf(double decibels, Recipe recipe = {}) {
    const std::unique_ptr<Prepared> equalized = Calibrated(recipe);
    EXPECT_GT(SqnrDb(equalized->Reference(), /*rounds=*/false), float_db_);
    recipe.calibration.equalization = false;
    EXPECT_GT(SqnrDb(Must(equalized->Calibrated()), /*rounds=*/true),
              SqnrDb(Must(Calibrated(recipe)->Calibrated()), /*rounds=*/true) + decibels);
  }

  bool IsLeftAlone(const Recipe& recipe = {}) {
    return std::ranges::none_of(Calibrated(recipe)->graph().values, &Value::is_equalized);
  }

  Graph graph_;
  const ValueId input_ = graph_.AddInput("x", {1, 6, 6, 4});
  at::Tensor sizes_ = at::logspace(-2, 1, kChannels);
  at::Tensor images_;
  // How exactly the float function must stay.
  double float_db_ = 100;
  const Expression x_;
};

TEST_F(EqualizationTest, CrossesAReluAndAPool) {
  MaxPool pool;
  pool.window.height.size = 2;
  EndInDepthwise(Add(pool, {Uneven({.min = 0})}));
  ExpectAGainOf(15);
}

TEST_F(EqualizationTest, KeepsChannelsBelowTheBoundOfARelu6) {
  EndInDepthwise(Uneven({0, 6}));
  ExpectAGainOf(5);
}

TEST_F(EqualizationTest, CrossesAHardSwish) {
  EndInDepthwise(Add(LookupTable{x_ * Clamp(x_ + 3.0f, {0, 6}) / 6.0f}, {Uneven()}));
  ExpectAGainOf(12);
}

TEST_F(EqualizationTest, CrossesFloatTensors) {
  EndInDepthwise(Add(LookupTable{x_ * Clamp(x_ + 3.0f, {0, 6}) / 6.0f}, {Uneven()}));
  for (const Rule& rule :
       {Rule{.name = "0", .output = Rule::Output::kFloat}, Rule{.name = "0", .keep_float = true},
        Rule{.name = "2", .dynamic = true}, Rule{.op = "conv", .dynamic = true}})
    ExpectAGainOf(10, {.rules = {rule}});
}

TEST_F(EqualizationTest, CrossesASilu) {
  EndInDepthwise(Add(LookupTable{x_ * Apply(Function::kSigmoid, x_)}, {Uneven()}));
  // Its gate stops at 8.
  float_db_ = 50;
  ExpectAGainOf(12);
  // The gate's factors keep their own kind of grid.
  const auto model = Calibrated({.weights = {.grid = GridKind::kUniform, .per_channel = false},
                                 .rules = {{.weights = {.bits = 7}}}});
  EXPECT_TRUE(std::ranges::any_of(model->graph().nodes, IsRescaling));
  for (const TensorQuantizer& quantizer : model->quantizers()) {
    if (quantizer.plan().name.ends_with("/factors")) {
      EXPECT_TRUE(quantizer.plan().per_channel &&
                  quantizer.plan().format.kind == GridKind::kSymmetric);
    }
  }
}

TEST_F(EqualizationTest, GivesBothTermsOfASumTheSameFactors) {
  EndInDepthwise(Add(tare::Add{}, {Uneven(), Uneven()}));
  ExpectAGainOf(15);
}

TEST_F(EqualizationTest, CrossesASqueezeAndExcitation) {
  const ValueId features = Uneven({.min = 0});
  const ValueId scores = Layer({}, Add(Mean{{{1, 2}, true}}, {features}),
                               at::randn({kChannels, 1, 1, kChannels}).div(sizes_).div(4));
  EndInDepthwise(
      Add(Multiply{}, {Add(LookupTable{Apply(Function::kSigmoid, x_)}, {scores}), features}));
  ExpectAGainOf(10);
}

TEST_F(EqualizationTest, MovesALargeBiasIntoTheNextLayer) {
  sizes_.fill_(0.1);
  const ValueId features = Uneven({.min = 0}, sizes_.mul(400));
  const at::Tensor weights = at::randn({4, 1, 1, kChannels});
  graph_.outputs.push_back({"y", Layer({}, features, weights, weights.sum({1, 2, 3}).mul(-40))});
  // The float model itself cancels most of its digits.
  float_db_ = 80;
  ExpectAGainOf(10);
}

TEST_F(EqualizationTest, EvensOutWeightsThatShareOneScale) {
  EndInDepthwise(Uneven({.min = 0}));
  ExpectAGainOf(15, {.weights = {.per_channel = false}});
}

TEST_F(EqualizationTest, StopsAtAnyOtherFunction) {
  EndInDepthwise(Add(LookupTable{Apply(Function::kTanh, x_)}, {Uneven()}));
  EXPECT_TRUE(IsLeftAlone());
}

TEST_F(EqualizationTest, LeavesChannelsThatAreAlike) {
  sizes_.fill_(1);
  EndInDepthwise(Uneven({.min = 0}));
  EXPECT_TRUE(IsLeftAlone());
}

TEST_F(EqualizationTest, LeavesWhatTrainingComparesAndWhatHasTheUsersRange) {
  EndInDepthwise(Uneven({.min = 0}));
  EXPECT_FALSE(IsLeftAlone());
  EXPECT_TRUE(IsLeftAlone({.training = {.distill_tensors = {"0"}}}));
  EXPECT_TRUE(IsLeftAlone({.activations = {.observer = "passive"}}));
}

}  // namespace
}  // namespace tare
