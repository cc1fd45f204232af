#include "calib/verify/self_test.h"

#include <span>
#include <utility>

#include "calib/data/generated.h"
#include "calib/verify/node_outputs.h"
#include "models/graph/selection.h"
#include "models/quant/precision.h"
#include "sdk/format/integers.h"
#include "sdk/format/self_test.h"

namespace tare {
namespace {

uint64_t DigestOf(const Value& value, const Array& elements) {
  if (value.holds_integers())
    return format::Digest(format::EncodeIntegers(elements.integers, value.type));
  std::vector<float> real = elements.values;
  if (!value.grid) {
    format::UnifyNans(real);
    return format::Digest(std::as_bytes(std::span(real)));
  }
  const auto digest_as = [&]<typename Code>(std::vector<Code> codes) {
    for (const float x : real) codes.push_back(static_cast<Code>(Quantize(x, *value.grid)));
    return format::Digest(std::as_bytes(std::span(codes)));
  };
  return IsInt8(value) ? digest_as(std::vector<int8_t>()) : digest_as(std::vector<int16_t>());
}

}  // namespace

std::vector<Array> SelfTestInputs(const Graph& frozen, uint64_t seed) {
  return GenerateCall(frozen, frozen.default_sizes, seed);
}

Status AddSelfTest(Graph& frozen) {
  if (IsSimulateOnly(frozen)) return {};
  frozen.purpose = Purpose::kDevice;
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
  const std::vector<size_t> positions = PositionsOfNodeOutputs(frozen);
  const auto digest_of = [&](ValueId id) {
    return DigestOf(frozen.values[id], nodes[positions[id]]);
  };
  for (const Node& node : frozen.nodes) {
    uint64_t& digest = test.digests.emplace_back(digest_of(node.output));
    for (const ValueId id : node.more_outputs) digest = format::ChainDigests(digest, digest_of(id));
  }
  frozen.self_test = std::move(test);
  return {};
}

}  // namespace tare
