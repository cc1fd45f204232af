#ifndef TARE_MODELS_GRAPH_EXPRESSION_TEXT_H_
#define TARE_MODELS_GRAPH_EXPRESSION_TEXT_H_

#include <string>

#include "sdk/ops/expression.h"

namespace tare {

// "x * sigmoid(x)"; cut short if very long.
std::string ToString(const Expression& expression);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_EXPRESSION_TEXT_H_
