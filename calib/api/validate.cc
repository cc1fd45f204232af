#include <fmt/format.h>

#include "calib/api/call.h"
#include "calib/api/commands.h"
#include "calib/api/model_file.h"
#include "calib/data/sampling.h"
#include "calib/data/streams/clips.h"
#include "calib/verify/devices/validator.h"
#include "calib/verify/runtime_context.h"
#include "calib/verify/self_test.h"

namespace tare {
namespace {

Result<ValidateOutcome> ValidateModel(const ValidateOptions& options, int threads) {
  TARE_ASSIGN_OR_RETURN(const std::vector<TargetCpu> targets, ParseTargets(options.targets));
  if (options.samples.value_or(1) < 1)
    return InvalidArgument(fmt::format("`samples` is {}; ask for at least 1", *options.samples));
  if (targets.empty()) return InvalidArgument("no target is named; name one, such as \"host\"");
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenTareModel(options.model));
  TARE_RETURN_IF_ERROR(At(model.name(), LoadRuntimeModel(model.tare).status()));
  const std::optional<SelfTest>& self_test = model.graph.self_test;
  if (!self_test) return InvalidModel(model.name() + ": it has no self-test; calibrate it again");
  std::optional<Feeder> feeder;
  if (!options.data.path.empty()) {
    TARE_ASSIGN_OR_RETURN(feeder, OpenData(model, options.data, {.threads = threads}));
  } else if (!options.model.dimensions.empty() || !options.model.preprocess.empty() ||
             options.model.sound.states_framing() || options.samples) {
    return InvalidArgument(
        "--dim, --samples and the flags for images and sound describe data; add --data, or leave "
        "them out");
  }

  TARE_ASSIGN_OR_RETURN(Validator validator, Validator::Start(targets, options.timeout));
  validator.Load(model.tare, model.graph, threads);
  ValidateOutcome outcome;
  if (feeder) {
    const DataLayout& layout = feeder->layout();
    const int64_t count = options.samples.value_or(layout.samples);
    const std::vector<int64_t> chosen =
        layout.has_streams() && count < layout.samples
            ? ChooseClips(layout, feeder->AllSamples(), count, options.seed)
            : ChooseSamples(layout.samples, count, options.seed);
    TARE_RETURN_IF_ERROR(feeder->ForEachBatch(chosen, "validating", [&](const Batch& batch) {
      return At(options.data.path.string(),
                validator.Compare(batch.inputs, feeder->FirstOfEachCall(batch.samples), layout));
    }));
    outcome.samples = std::ssize(chosen);
  } else {
    TARE_RETURN_IF_ERROR(validator.Compare(SelfTestInputs(model.graph, self_test->seed), {}));
  }
  outcome.verdicts.assign(validator.verdicts().begin(), validator.verdicts().end());
  return outcome;
}

}  // namespace

Result<ValidateOutcome> Validate(const ValidateOptions& options, const CallOptions& call) {
  return RunCommand(call, /*usual_threads=*/1, [&](const CallOptions& completed) {
    return ValidateModel(options, completed.threads);
  });
}

}  // namespace tare
