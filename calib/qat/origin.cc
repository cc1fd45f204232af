#include "calib/qat/origin.h"

#include <fmt/format.h>

#include "calib/scheme/recipe/recipe_file.h"
#include "calib/sim/freeze.h"
#include "models/serialize/serialize.h"
#include "sdk/format/checksum.h"

namespace tare::qat {

Result<std::string> FingerprintOf(const Prepared& model) {
  // A file holds all that matters of a graph, float or not.
  TARE_ASSIGN_OR_RETURN(const auto file, Serialize(Freeze(model.float_graph())));
  return fmt::format("{:016x} {:016x}", format::FileChecksum(file), model.init_checksum());
}

Result<Origin> OriginOf(Prepared& model, Batches& training, Batches& held_out) {
  TARE_ASSIGN_OR_RETURN(const std::string fingerprint, FingerprintOf(model));
  TARE_ASSIGN_OR_RETURN(const std::string trained_on, training.Fingerprint());
  TARE_ASSIGN_OR_RETURN(const std::string chosen_on, held_out.Fingerprint());
  Origin origin{
      fingerprint,
      fmt::format("{} {} {} {}", training.count(), trained_on, held_out.count(), chosen_on),
      ToToml(model.recipe())};
  for (const TensorQuantizer& quantizer : model.quantizers()) {
    const QuantizerPlan& plan = quantizer.plan();
    if (quantizer.observer_on() == (plan.observer != kNone) &&
        quantizer.quantizer_on() == (plan.method != kNone)) {
      continue;
    }
    origin.recipe += fmt::format("# '{}': observer {}, quantizer {}\n", plan.name,
                                 quantizer.observer_on(), quantizer.quantizer_on());
  }
  return origin;
}

}  // namespace tare::qat
