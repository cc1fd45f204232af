#ifndef TARE_TESTS_SUPPORT_GRAPH_BUILDER_H_
#define TARE_TESTS_SUPPORT_GRAPH_BUILDER_H_

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "models/graph/graph.h"
#include "models/passes/optimize.h"
#include "tests/support/float_reference.h"
#include "tests/support/results.h"

namespace tare {

// Builds a graph with random constants, and checks that Optimize keeps its results.
struct TestGraph {
  Graph graph;
  std::mt19937 random;
  const DimSizes sizes = {{"batch", 2}, {"height", 5}};

  template <typename T>
  std::vector<T> Draw(const Shape& shape) {
    std::vector<T> numbers(ElementCount(shape).Evaluate(sizes).value_or(0));
    for (T& number : numbers) number = std::uniform_real_distribution<T>(-1, 1)(random);
    return numbers;
  }

  std::string NewName() const { return std::to_string(graph.values.size()); }
  ValueId Input(const Shape& shape) { return graph.AddInput(NewName(), shape); }
  ValueId Constant(const Shape& shape) {
    return graph.AddConstant(NewName(), shape, Draw<float>(shape));
  }
  ValueId Add(const Op& op, const std::vector<ValueId>& inputs) {
    return Must(graph.AddNode("node " + NewName(), op, inputs, NewName()));
  }

  ValueId Dense(ValueId x, int outputs) {
    const Dim inputs = graph.values[x].shape.back();
    return Add(FullyConnected{}, {x, Constant({outputs, inputs}), Constant({outputs})});
  }

  // As an importer writes it.
  ValueId NchwConv(ValueId x, int outputs) {
    Conv conv;
    conv.window.width = {.size = 2, .pad_after = 1};
    const Dim inputs = graph.values[x].shape[1];
    const ValueId y = Add(conv, {Add(Transpose{{0, 2, 3, 1}}, {x}),
                                 Constant({outputs, 1, 2, inputs}), Constant({outputs})});
    return Add(Transpose{{0, 3, 1, 2}}, {y});
  }

  ValueId BatchNorm(ValueId x, const std::vector<float>& gamma) {
    const Shape shape = {std::ssize(gamma)};
    const auto filled = [&](const Shape& of, float value) {
      return graph.AddConstant(NewName(), of, std::vector(gamma.size(), value));
    };
    ChannelAffine norm;
    norm.batch_norm_epsilon = 0.01f;
    return Add(norm, {x, filled({shape[0], 1}, 1), filled(shape, 0),
                      graph.AddConstant("gamma", shape, gamma), Constant(shape), Constant(shape),
                      filled(shape, 0.5f)});
  }

  // Returns the operators that remain.
  std::string Optimized(const std::vector<ValueId>& outputs) {
    for (const ValueId output : outputs) graph.outputs.push_back({"y", output});
    std::vector<std::vector<double>> inputs;
    for (const Port& input : graph.inputs) {
      inputs.push_back(Draw<double>(graph.values[input.value].shape));
    }
    const auto want = RunReference(graph, inputs, sizes);
    Must(Optimize(graph));
    const auto got = RunReference(graph, inputs, sizes);
    for (size_t i = 0; i < want.size(); ++i) {
      double largest = 1;
      for (const double number : want[i]) largest = std::max(largest, std::abs(number));
      EXPECT_THAT(got[i], ::testing::Pointwise(::testing::DoubleNear(1e-5 * largest), want[i]));
    }
    return ListOps(graph);
  }
};

}  // namespace tare

#endif  // TARE_TESTS_SUPPORT_GRAPH_BUILDER_H_
