#include "models/importing/recurrent.h"

#include <array>
#include <vector>

#include "models/importing/activation.h"
#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

// Positions among the inputs. Each group has one for the input, forget, cell and output gates.
constexpr size_t kWeights = 1;
constexpr size_t kStateWeights = 5;
constexpr size_t kPeepholes = 9;
constexpr size_t kBiases = 12;
constexpr size_t kProjection = 16;
constexpr size_t kLayerNorms = 20;

// In the order of Cell. Without an input gate, that is 1 minus the forget gate, and so has the
// opposite of its weights.
Symbol JoinGates(const TfliteNode& node, size_t first) {
  const Symbol input = node.Has(first) ? node.In(first) : node.In(first + 1) * -1;
  return Joined({input, node.In(first + 3), node.In(first + 1), node.In(first + 2)}, 0)
      .Then([&](Tensor joined) {
        joined.name = node.input(first + 1).name;
        return joined;
      });
}

Result<Expression> ReadCellActivation(tflite::Activation activation) {
  if (activation == tflite::Activation::TANH) return Apply(Function::kTanh, Expression());
  if (activation == tflite::Activation::RELU) return formulas::Relu();
  return Unsupported("its activation must be TANH or RELU");
}

// Each call starts from zero states, as in Keras. LiteRT keeps them until the app resets them.
Result<Tensor> ImportSequenceLstm(const TfliteNode& node) {
  const auto options = node.Options<tflite::UnidirectionalSequenceLSTMOptions>();
  for (const size_t first : {kWeights, kStateWeights, kBiases}) {
    if (!node.Has(first + 1) || !node.Has(first + 2) || !node.Has(first + 3))
      return InvalidModel("it lacks the weights of a gate");
  }
  if (node.Has(kLayerNorms + 1)) return Unsupported("an LSTM with layer norms is not supported");
  if (node.input(0).rank() != 3 || node.input(kStateWeights + 1).rank() != 2)
    return InvalidModel("its input must have 3 axes, and its weights 2");
  const Symbol bias = JoinGates(node, kBiases);
  RecurrentLayer layer{Cell::kLstm,
                       false,
                       JoinGates(node, kWeights),
                       bias,
                       JoinGates(node, kStateWeights),
                       Symbol::Zeros(node, bias.shape()),
                       ActivationsOf(Cell::kLstm)};
  TARE_ASSIGN_OR_RETURN(layer.activations[1],
                        ReadCellActivation(options.fused_activation_function));
  layer.activations[2] = layer.activations[1];
  if (options.cell_clip > 0) layer.cell_limit = options.cell_clip;
  if (node.Has(kPeepholes + 1) && node.Has(kPeepholes + 2)) {
    const Symbol forget = node.In(kPeepholes + 1);
    layer.peepholes = Stacked(
        {node.Has(kPeepholes) ? node.In(kPeepholes) : forget * -1, node.In(kPeepholes + 2), forget},
        0);
  }
  if (node.Has(kProjection)) {
    if (options.proj_clip > 0) return Unsupported("its projection is clipped");
    const Symbol weights = node.In(kProjection);
    layer.projection = {weights, node.Has(kProjection + 1)
                                     ? node.In(kProjection + 1)
                                     : Symbol::Zeros(node, {weights.size(0)})};
  }
  const int32_t time = options.time_major ? 0 : 1;
  const Symbol x = node.In(0).Moved(time, 0);
  const Symbol sizes = node.In(kStateWeights + 1);
  return EmitRecurrent(layer, x,
                       {Symbol::Zeros(node, {x.size(1), sizes.size(1)}),
                        Symbol::Zeros(node, {x.size(1), sizes.size(0)})})[0]
      .Moved(0, time)
      .result();
}

constexpr auto kRecurrentOperators = std::to_array<Operator>({
    {Code::UNIDIRECTIONAL_SEQUENCE_LSTM, ImportSequenceLstm},
});

}  // namespace

std::span<const Operator> RecurrentOperators() { return kRecurrentOperators; }

}  // namespace tare::importing::from_tflite
