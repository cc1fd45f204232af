#include "calib/ptq/sampled_text.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/searchsorted.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "calib/base/progress.h"
#include "calib/data/call_dataset.h"
#include "calib/data/generated.h"
#include "calib/data/tokens.h"
#include "calib/data/training/random.h"
#include "calib/sim/executor.h"
#include "calib/sim/feeds.h"

namespace tare {
namespace {

// Each new token takes a run over all before it. So the model writes short phrases, which are then
// strung together.
constexpr int64_t kPhraseTokens = 16;
constexpr int64_t kPhrasesAtOnce = 32;
constexpr int64_t kRounds = 8;

class TextSampler {
 public:
  TextSampler(const Graph& graph, const LanguageModel& model, uint64_t seed, at::Device device)
      : graph_(graph),
        model_(model),
        executor_(graph, device),
        random_(feed::RandomFor(feed::Purpose::kText, seed)) {}

  bool TakesOnlyText() const {
    if (IdsShape().size() != 2 || !IdsShape()[1].is_name() ||
        IdsShape()[0].Evaluate(SizesAt(2)) != 1)
      return false;
    return std::ranges::all_of(graph_.inputs, [&](const Port& input) {
      const size_t index = &input - graph_.inputs.data();
      return index == model_.ids || index == model_.mask || IsPositions(input) ||
             input.only_value ||
             ElementCount(graph_.values[input.value].shape).Evaluate(SizesAt(2)) == 0;
    });
  }

  // Whether it runs, and a token has no effect on the logits before it.
  bool IsCausalAt(int64_t length) {
    const at::Tensor ids = RandomTokens(length).unsqueeze(0);
    const Result<at::Tensor> alone = Logits(ids.slice(1, 0, 1));
    const Result<at::Tensor> followed = Logits(ids);
    constexpr double kRounding = 1e-3;
    return alone.ok() && followed.ok() &&
           followed->select(1, 0).sub(alone->select(1, 0)).norm().item<double>() <=
               kRounding * alone->norm().item<double>();
  }

  // [kPhrasesAtOnce, kPhraseTokens]
  Result<at::Tensor> WritePhrases() {
    at::Tensor ids = RandomTokens(kPhrasesAtOnce).unsqueeze(1);
    while (ids.size(1) < kPhraseTokens) {
      TARE_ASSIGN_OR_RETURN(const at::Tensor logits, Logits(ids));
      const at::Tensor ends = logits.select(1, -1).cpu().softmax(1, at::kDouble).cumsum(1);
      std::vector<double> draws(kPhrasesAtOnce);
      for (double& draw : draws) draw = static_cast<double>(random_() >> 11) * 0x1p-53;
      const at::Tensor next = at::searchsorted(ends, sim::ToTensor(draws).unsqueeze(1));
      ids = at::cat({ids, next.clamp_max(model_.vocabulary - 1)}, 1);
    }
    return ids;
  }

  // A call for each row of token ids.
  std::vector<Array> CallsFor(const at::Tensor& ids) const {
    std::vector<Array> call = GenerateCall(graph_, SizesAt(ids.size(1)), /*seed=*/0);
    std::vector<int64_t> positions(ids.size(1));
    std::iota(positions.begin(), positions.end(), 0);
    for (size_t i = 0; i < call.size(); ++i) {
      if (IsPositions(graph_.inputs[i])) call[i] = Array::OfIntegers(call[i].shape, positions);
    }
    std::vector<Array> calls;
    for (int64_t row = 0; row < ids.size(0); ++row) {
      call[model_.ids] =
          Array::OfIntegers(call[model_.ids].shape, sim::ToVector<int64_t>(ids[row]));
      AppendSample(call, calls);
    }
    return calls;
  }

 private:
  const Shape& ShapeOf(size_t input) const {
    return graph_.values[graph_.inputs[input].value].shape;
  }
  const Shape& IdsShape() const { return ShapeOf(model_.ids); }

  bool IsPositions(const Port& input) const {
    const Value& value = graph_.values[input.value];
    return value.holds_integers() && value.shape == IdsShape() &&
           input.name.find("position") != std::string::npos;
  }

  // One sequence of that length. Any other dimension is that of a cache.
  DimSizes SizesAt(int64_t length) const {
    DimSizes sizes;
    for (const size_t input : {model_.ids, model_.mask.value_or(model_.ids)})
      Bind(ShapeOf(input), std::array{int64_t{1}, length}, sizes);
    for (size_t input = 0; input < graph_.inputs.size(); ++input) {
      for (const Dim& dim : ShapeOf(input)) {
        for (const std::string& name : dim.names()) sizes.try_emplace(name, 0);
      }
    }
    return sizes;
  }

  at::Tensor RandomTokens(int64_t count) {
    std::vector<int64_t> ids(count);
    for (int64_t& id : ids) id = feed::DrawBelow(model_.vocabulary, random_);
    return sim::ToTensor(ids);
  }

  // [rows, length, vocabulary]
  Result<at::Tensor> Logits(const at::Tensor& ids) {
    const std::vector<Array> calls = CallsFor(ids);
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> results,
                          executor_.Run(ToFeeds(graph_, calls), {&graph_.outputs[0].value, 1}));
    return results[0].squeeze(1);
  }

  const Graph& graph_;
  LanguageModel model_;
  sim::Executor executor_;
  std::mt19937_64 random_;
};

}  // namespace

Result<std::optional<CalibrationData>> SampleText(const Graph& float_graph, uint64_t seed,
                                                  at::Device device) {
  const at::NoGradGuard no_gradients;
  const std::optional<LanguageModel> model = AsLanguageModel(float_graph);
  if (!model) return std::optional<CalibrationData>();
  TextSampler sampler(float_graph, *model, seed, device);
  if (!sampler.TakesOnlyText()) return std::optional<CalibrationData>();
  // A small model may have few positions.
  int64_t length = 8 * kPhraseTokens;
  while (length >= kPhraseTokens && !sampler.IsCausalAt(length)) length /= 2;
  if (length < kPhraseTokens) return std::optional<CalibrationData>();

  std::vector<std::vector<Array>> batches;
  ProgressMeter progress("writing text to calibrate on", kRounds);
  for (int64_t round = 0; round < kRounds; ++round) {
    TARE_ASSIGN_OR_RETURN(const at::Tensor phrases, sampler.WritePhrases());
    batches.push_back(sampler.CallsFor(phrases.view({-1, length})));
    progress.Advance(1);
  }
  TARE_ASSIGN_OR_RETURN(CalibrationData text,
                        CalibrationData::Of(float_graph, MakeMemoryDataset(batches),
                                            /*batch_size=*/0, "the model's own text"));
  return std::optional(std::move(text));
}

}  // namespace tare
