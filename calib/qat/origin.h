#ifndef TARE_CALIB_QAT_ORIGIN_H_
#define TARE_CALIB_QAT_ORIGIN_H_

#include <optional>

#include "calib/base/interface/batches.h"
#include "calib/model/prepared.h"
#include "calib/qat/checkpoint/checkpoint.h"

namespace tare::qat {

// Of the float model, and the file that was started from.
Result<std::string> FingerprintOf(const Prepared& model);

// What a checkpoint of this run may be resumed with.
Result<Origin> OriginOf(Prepared& model, const Recipe& recipe, Batches& training,
                        Batches& held_out);

bool HadBlocks(const Origin& origin);

// Without what may differ between a run and its continuation.
Recipe AsCompared(Recipe recipe);

// The same, with the fixed defaults filled in unless it is adaptive. A run that is `resumed` is
// adaptive only if it began so, which none of version 1 did.
Recipe RecipeOfRun(Recipe recipe, const std::optional<Origin>& resumed);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_ORIGIN_H_
