#ifndef TARE_MODELS_IMPORTING_RECURRENT_H_
#define TARE_MODELS_IMPORTING_RECURRENT_H_

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/importing/symbol.h"

namespace tare::importing {

// One direction of an LSTM, a GRU or a plain RNN. Gates are in the order of Cell.
struct RecurrentLayer {
  Cell cell;
  bool reverse;
  // [gates * H, inputs] and [gates * H]
  Symbol weights;
  Symbol bias;
  // [gates * H, H] and [gates * H]
  Symbol state_weights;
  Symbol state_bias;

  // The `recurrent` layer has none of the rest, so they need a fixed number of steps.
  // For the gates, the candidate and the output, as far as the cell has them.
  std::vector<Expression> activations;
  // Of each activation's input, and of an LSTM's cell state.
  float gate_limit = INFINITY;
  float cell_limit = INFINITY;
  // Whether an LSTM forgets as much as it takes in.
  bool couples_gates = false;
  // [3, H], for the input, output and forget gates.
  std::optional<Symbol> peepholes;
  // [outputs, H] and [outputs]. They map an LSTM's output, which is also its state.
  std::optional<std::pair<Symbol, Symbol>> projection;
  // [B]. Later steps give zeros, and keep the state.
  std::optional<Symbol> lengths;
};

// The usual ones.
std::vector<Expression> ActivationsOf(Cell cell);

// `x` is [T, B, inputs], and each state [B, H]. Returns the outputs [T, B, H], and the last states.
std::vector<Symbol> EmitRecurrent(const RecurrentLayer& layer, const Symbol& x,
                                  const std::vector<Symbol>& states);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_RECURRENT_H_
