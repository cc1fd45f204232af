#include "models/importing/recurrent.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// Positions among the inputs.
constexpr size_t kBiases = 3;
constexpr size_t kLengths = 4;
constexpr size_t kFirstState = 5;
constexpr size_t kPeepholes = 7;

// Those of all directions.
Result<std::vector<Expression>> ReadActivations(OnnxNode& node, Cell cell, size_t directions) {
  const std::vector<Expression> usual = ActivationsOf(cell);
  const auto names = node.attributes.Find<std::vector<std::string>>("activations")
                         .value_or(std::vector<std::string>());
  std::vector<float> alphas = node.attributes.Floats("activation_alpha");
  std::vector<float> betas = node.attributes.Floats("activation_beta");
  std::vector<Expression> all;
  for (size_t i = 0; i < directions * usual.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(all.emplace_back(), i < names.size()
                                                  ? NamedActivation(names[i], alphas, betas)
                                                  : usual[i % usual.size()]);
  }
  return all;
}

// Exporters often spell out that every sequence is whole.
bool HasShortSequences(const OnnxNode& node, const Dim& steps) {
  if (!node.Has(kLengths)) return false;
  const Result<std::vector<Dim>> lengths = node.Dims(kLengths);
  return !lengths.ok() ||
         std::ranges::any_of(*lengths, [&](const Dim& length) { return length != steps; });
}

Result<Tensor> ImportRecurrent(OnnxNode& node, Cell cell) {
  const std::string direction = node.attributes.Text("direction", "forward");
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  TARE_RETURN_IF_ERROR(node.Floats(1).status());
  TARE_RETURN_IF_ERROR(node.Floats(2).status());
  const int64_t size = node.In(2).size(2).factor();
  const int64_t gates = GateCount(cell) * size;
  if (node.input(0).rank() != 3 || size < 1 ||
      node.input(2).shape != Shape{directions, gates, node.attributes.Int("hidden_size", size)}) {
    return InvalidModel(
        fmt::format("its input {} and recurrent weights {} do not fit its attributes",
                    ToString(node.input(0).shape), ToString(node.input(2).shape)));
  }
  TARE_ASSIGN_OR_RETURN(const std::vector<Expression> activations,
                        ReadActivations(node, cell, directions));
  const int32_t batch_axis = node.attributes.Flag("layout") ? 0 : 1;
  const Symbol x = node.In(0).Moved(batch_axis, 1);
  if (node.Has(kBiases)) TARE_RETURN_IF_ERROR(node.Floats(kBiases).status());
  const Symbol biases =
      node.Has(kBiases) ? node.In(kBiases) : Symbol::Zeros(node, {directions, 2 * gates});
  std::vector<std::vector<Symbol>> results(1 + StateCount(cell));
  for (int64_t i = 0; i < directions; ++i) {
    const auto part = [&](const Symbol& all, const char* name) {
      return all.Then([&](Tensor kept) {
        kept.name = fmt::format("{}/{}{}", node.name, name, i == 0 ? "" : "_reverse");
        return kept;
      });
    };
    const int64_t each = std::ssize(activations) / directions;
    RecurrentLayer layer{
        cell,
        direction == "reverse" || i == 1,
        part(node.In(1).Entry(0, i), "weights"),
        part(biases.Entry(0, i).Sliced(0, 0, gates), "bias"),
        part(node.In(2).Entry(0, i), "state_weights"),
        part(biases.Entry(0, i).Sliced(0, gates), "state_bias"),
        {activations.begin() + (i * each), activations.begin() + ((i + 1) * each)}};
    layer.gate_limit = node.attributes.Float("clip", INFINITY);
    layer.couples_gates = node.attributes.Flag("input_forget");
    if (node.Has(kPeepholes)) layer.peepholes = node.In(kPeepholes).Entry(0, i).Reshaped({3, size});
    if (HasShortSequences(node, x.size(0))) layer.lengths = node.In(kLengths);
    std::vector<Symbol> states;
    for (size_t input = kFirstState; input < kFirstState + StateCount(cell); ++input) {
      states.push_back(node.Has(input) ? node.In(input).Entry(1 - batch_axis, i)
                                       : Symbol::Zeros(node, {x.size(1), size}));
    }
    const std::vector<Symbol> own = EmitRecurrent(layer, x, states);
    for (size_t j = 0; j < own.size(); ++j) results[j].push_back(own[j]);
  }
  std::vector<Symbol> outputs = {Stacked(results[0], 1).Moved(2, 2 * batch_axis)};
  for (size_t j = 1; j < results.size(); ++j)
    outputs.push_back(Stacked(results[j], 1 - batch_axis));
  return node.Share(ResultsOf(outputs));
}

Result<Tensor> ImportGru(OnnxNode& node) {
  return ImportRecurrent(
      node, node.attributes.Flag("linear_before_reset") ? Cell::kGru : Cell::kGruResetFirst);
}

Result<Tensor> ImportLstm(OnnxNode& node) { return ImportRecurrent(node, Cell::kLstm); }

Result<Tensor> ImportRnn(OnnxNode& node) { return ImportRecurrent(node, Cell::kTanh); }

constexpr auto kRecurrentOperators = std::to_array<Operator>({
    {"GRU", ImportGru, Variable::kAll, /*splits=*/true},
    {"LSTM", ImportLstm, Variable::kAll, /*splits=*/true},
    {"RNN", ImportRnn, Variable::kAll, /*splits=*/true},
});

}  // namespace

std::span<const Operator> RecurrentOperators() { return kRecurrentOperators; }

}  // namespace tare::importing::from_onnx
