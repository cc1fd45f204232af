#include "calib/verify/self_test.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "calib/data/generated.h"
#include "calib/verify/node_outputs.h"
#include "calib/verify/tolerance.h"
#include "models/graph/selection.h"
#include "models/quant/precision.h"
#include "sdk/format/integers.h"
#include "sdk/format/self_test.h"

namespace tare {
namespace {

uint64_t DigestOf(const Value& value, const Array& elements) {
  if (value.holds_integers())
    return format::Digest(format::EncodeIntegers(elements.integers, value.type));
  const std::span real = elements.values;
  // The bits of a NaN differ between CPUs.
  if (std::ranges::any_of(real, [](float x) { return std::isnan(x); })) return format::kNoDigest;
  if (!value.grid) return format::Digest(std::as_bytes(real));
  std::vector<int8_t> codes;
  for (const float x : real) codes.push_back(static_cast<int8_t>(Quantize(x, *value.grid)));
  return format::Digest(std::as_bytes(std::span(codes)));
}

std::vector<float> SamplesOf(std::span<const float> values) {
  constexpr size_t kMostSamples = 64;
  std::vector<float> samples(std::min(values.size(), kMostSamples));
  for (size_t i = 0; i < samples.size(); ++i) {
    samples[i] = values[format::SampleIndex(i, samples.size(), values.size())];
  }
  return samples;
}

}  // namespace

std::vector<Array> SelfTestInputs(const Graph& frozen, uint64_t seed) {
  return GenerateCall(frozen, frozen.default_sizes, seed);
}

Status AddSelfTest(Graph& frozen) {
  if (IsSimulateOnly(frozen)) return {};
  SelfTest test{.seed = 1};
  const std::vector<Array> inputs = SelfTestInputs(frozen, test.seed);
  const Result<std::vector<Array>> simulated = MakeNodeSimulator(frozen)->Run(inputs);
  if (!simulated.ok() && HasCounts(frozen)) {
    return Unsupported(simulated.status().message() +
                       "; the model fails when it selects too few entries, as it does for the "
                       "self-test's random input, so end it before that node with --outputs");
  }
  TARE_RETURN_IF_ERROR(simulated.status());
  const std::vector<Array>& nodes = *simulated;
  TARE_RETURN_IF_ERROR(WidenTolerances(frozen, inputs));
  const std::vector<bool> inexact = FindInexact(frozen);
  const std::vector<size_t> positions = PositionsOfNodeOutputs(frozen);
  const auto digest_of = [&](ValueId id) {
    return DigestOf(frozen.values[id], nodes[positions[id]]);
  };
  for (const Node& node : frozen.nodes) {
    uint64_t& digest = test.digests.emplace_back(inexact[node.output] ? format::kNoDigest
                                                                      : digest_of(node.output));
    if (digest == format::kNoDigest) continue;
    for (const ValueId id : node.more_outputs) digest = format::ChainDigests(digest, digest_of(id));
  }
  for (size_t i = 0; i < frozen.outputs.size(); ++i) {
    if (!frozen.outputs[i].tolerance) continue;
    test.output_samples.resize(frozen.outputs.size());
    test.output_samples[i] = SamplesOf(nodes[positions[frozen.outputs[i].value]].values);
  }
  frozen.self_test = std::move(test);
  return {};
}

}  // namespace tare
