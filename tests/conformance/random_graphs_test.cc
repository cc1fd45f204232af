// Runs seeded random graphs on every CPU that `tare validate` knows. For more:
//
//   ./bazelw test //tests/conformance:random_graphs_test --test_env=TARE_GRAPHS=5000
//   --test_timeout=7200
#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "calib/engine/self_test.h"
#include "calib/engine/tolerance.h"
#include "calib/sim/freeze.h"
#include "calib/validate/validator.h"
#include "models/serialize/serialize.h"
#include "sdk/base/testing.h"
#include "tests/conformance/table.h"

namespace tare::conformance {
namespace {

// Emulation is slow.
bool IsSmall(const Graph& graph) {
  return std::ranges::all_of(graph.values, [](const Value& value) {
    return ElementCount(value.shape).factor() <= (value.constant ? 12'000 : 3'000);
  });
}

RandomGraph DrawGraph(uint32_t seed) {
  RandomGraph random(seed);
  Graph& graph = random.graph();
  std::vector<ValueId> tensors;
  const auto nodes = static_cast<size_t>(random.Int(2, 10));
  while (graph.nodes.size() < nodes) {
    const Graph before = graph;
    const Row& row = Rows()[random.Int(0, static_cast<int32_t>(Rows().size()) - 1)];
    // Mostly a chain, which branches and starts anew now and then.
    ValueId x = 0;
    if (!tensors.empty()) {
      x = random.OneIn(4) ? tensors[random.Int(0, static_cast<int32_t>(tensors.size()) - 1)]
                          : tensors.back();
    }
    const int64_t rank = tensors.empty() ? 0 : std::ssize(random.SizesOf(x));
    if (rank < row.min_rank || rank > row.max_rank) {
      x = random.Input(
          random.DrawSizes(random.OneIn(2) ? 4 : random.Int(row.min_rank, row.max_rank)));
    }
    const ValueId y = row.draw(random, x);
    if (IsSmall(graph)) {
      tensors.push_back(y);
    } else {
      graph = before;
    }
  }
  const std::vector<int> readers = CountReaders(graph);
  for (const Node& node : graph.nodes) {
    if (readers[node.output] == 0) graph.outputs.push_back({node.name, node.output});
  }
  return random;
}

TEST(RandomGraphsTest, EveryCpuGivesTheSimulatorsBytes) {
  const char* wanted = std::getenv("TARE_GRAPHS");
  const auto count = static_cast<uint32_t>(wanted == nullptr ? 450 : std::stoul(wanted));
  SetTorchThreads(1);
  const std::vector<std::string> groups{"host", "aarch64", "armv7"};
  Validator validator = Must(Validator::Start(Must(ParseTargets(groups)), {}));

  for (uint32_t seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph random = DrawGraph(seed);
    const std::vector<Array> data = random.DrawData(/*samples=*/1);
    constexpr std::array kWidths{Widths::kInt8, Widths::kNarrow, Widths::kNarrowOrFloat,
                                 Widths::kFixedOrder, Widths::kDynamic};
    Graph frozen = Freeze(random.Calibrate(data, kWidths.at(seed / 3 % kWidths.size())));
    Must(WidenTolerances(frozen, data));
    // The self-test compares every layer, on a second input.
    Must(AddSelfTest(frozen));
    validator.Load(Must(Serialize(frozen)), frozen, /*threads=*/seed % 20 == 0 ? 2 : 1);
    Must(validator.Compare(data, {}));
    for (const Verdict& verdict : validator.verdicts()) {
      EXPECT_TRUE(verdict.passed())
          << verdict.target.name << ": " << verdict.error.message() << verdict.self_test_failure
          << " " << verdict.divergence.value_or(Divergence{}).layer;
    }
  }
  for (const Verdict& verdict : validator.verdicts()) {
    EXPECT_GE(verdict.values, count);
    std::cout << verdict.target.name << " (" << verdict.instruction_set
              << "): " << verdict.mismatches << " of " << verdict.values << " values differ\n";
  }
}

}  // namespace
}  // namespace tare::conformance
