#include "models/graph/expression_text.h"

#include <fmt/format.h>

#include <array>
#include <string_view>
#include <vector>

namespace tare {
namespace {

// Format strings of the operands, in the order of Function, from kAdd on.
constexpr auto kNotations = std::to_array<std::string_view>(
    {"({} + {})",   "({} - {})",   "({} * {})", "({} / {})",    "min({}, {})",
     "max({}, {})", "pow({}, {})", "abs({})",   "ceil({})",     "cos({})",
     "erf({})",     "exp({})",     "floor({})", "log({})",      "round({})",
     "sigmoid({})", "sign({})",    "sin({})",   "softplus({})", "sqrt({})",
     "tanh({})",    "({} == {})",  "({} < {})", "({} <= {})",   "keep({}, {})"});
constexpr auto kFirstNoted = static_cast<size_t>(Function::kAdd);
static_assert(!IsKnown(static_cast<Function>(kFirstNoted + kNotations.size())));

std::string_view NotationOf(Function function) {
  return kNotations.at(static_cast<size_t>(function) - kFirstNoted);
}

}  // namespace

std::string ToString(const Expression& expression) {
  constexpr size_t kLongest = 120;
  std::vector<std::string> texts;
  for (const Term& term : expression.terms()) {
    if (OperandCount(term.function) == 0) {
      texts.push_back(term.function == Function::kInput ? "x" : fmt::format("{:g}", term.constant));
      continue;
    }
    const std::string text =
        fmt::format(fmt::runtime(NotationOf(term.function)), texts[term.a], texts[term.b]);
    texts.push_back(text.size() > kLongest ? "(...)" : text);
  }
  const std::string& text = texts.back();
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace tare
