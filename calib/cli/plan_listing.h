#ifndef TARE_CALIB_CLI_PLAN_LISTING_H_
#define TARE_CALIB_CLI_PLAN_LISTING_H_

#include <span>

#include "calib/cli/commands.h"
#include "calib/scheme/recipe/plan.h"

namespace tare::cli {

// What a recipe gives each quantization point: a table, and an array.
Answer ListPoints(std::span<const QuantizerPlan> plans);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_PLAN_LISTING_H_
