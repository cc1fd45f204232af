// What the fuzzer does, without libFuzzer: on every architecture, and in a few seconds.
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/grow.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/results.h"

namespace tare::fuzz {
namespace {

// Each operator, in integers and in float.
class Coverage {
 public:
  void Add(std::span<const std::byte> file) {
    const schema::Model& model = *schema::GetModel(file.data());
    for (const schema::Node* node : *model.nodes()) {
      seen_.emplace(node->op_type(), format::Layer(model, *node).is_float());
    }
  }

  void ExpectComplete() const {
    for (const schema::Op op : schema::EnumValuesOp()) {
      if (op == schema::Op::NONE) continue;
      // From ArgMax on, every result is float.
      EXPECT_TRUE(op >= schema::Op::ArgMax || seen_.contains({op, false}))
          << "no int8 " << schema::EnumNameOp(op) << " ran";
      EXPECT_TRUE(seen_.contains({op, true})) << "no float " << schema::EnumNameOp(op) << " ran";
    }
  }

 private:
  std::set<std::pair<schema::Op, bool>> seen_;
};

TEST(ReplayTest, TheCorpusFindsNoFaultAndRunsEveryOperator) {
  Coverage coverage;
  for (const auto& entry : std::filesystem::directory_iterator("tests/fuzz/corpus")) {
    const format::MappedFile file = Must(format::MappedFile::Open(entry.path()));
    const Result<Outcome> outcome = Exercise(file.bytes());
    ASSERT_TRUE(outcome.ok()) << entry.path() << ": " << ErrorOf(outcome);
    if (*outcome == Outcome::kRan) coverage.Add(file.bytes());
  }
  coverage.ExpectComplete();
}

TEST(ReplayTest, MutantsFindNoFaultAndRunEveryOperator) {
  Coverage coverage;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    std::vector<std::byte> file = StartModel(dice);
    for (int step = 0; step < 10; ++step) {
      std::vector<std::byte> mutant = step % 2 == 0 ? GrowModel(file, dice) : Mutate(file, dice);
      const Result<Outcome> outcome = Exercise(mutant);
      ASSERT_TRUE(outcome.ok()) << "seed " << seed << ", step " << step << ": " << ErrorOf(outcome);
      if (*outcome != Outcome::kRan) continue;
      coverage.Add(mutant);
      file = std::move(mutant);
    }
  }
  coverage.ExpectComplete();
}

}  // namespace
}  // namespace tare::fuzz
