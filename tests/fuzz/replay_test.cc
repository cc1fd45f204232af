// What the fuzzer does, without libFuzzer: on every architecture, and in a few seconds.
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"
#include "sdk/format/verify.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/grow.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/results.h"

namespace tare::fuzz {
namespace {

enum class Form : uint8_t { kQuantized, kFloat, kIntegers };

// The forms that an operator's output can have.
std::vector<Form> FormsOf(const OpTraits& traits) {
  const bool gives_integers =
      traits.gives == OutputType::kInt64 || traits.gives == OutputType::kBool;
  if (gives_integers || traits.takes == DataTypes::kIntegers) return {Form::kIntegers};
  std::vector forms{Form::kFloat};
  if (traits.quant_rule != QuantRule::kFloat) forms.push_back(Form::kQuantized);
  if (traits.takes == DataTypes::kAny) forms.push_back(Form::kIntegers);
  return forms;
}

class Coverage {
 public:
  void Add(std::span<const std::byte> file) {
    const std::vector<std::byte> sealed = Resealed(file);
    const format::VerifiedModel model = Must(format::Verify(sealed));
    for (const schema::Node* node : *model.root->nodes()) {
      const format::Layer layer(*model.root, *node);
      const Form real = layer.is_float() ? Form::kFloat : Form::kQuantized;
      seen_.emplace(node->op_type(), layer.holds_integers() ? Form::kIntegers : real);
    }
  }

  void ExpectComplete() const {
    for (const schema::Op op : schema::EnumValuesOp()) {
      if (op == schema::Op::NONE) continue;
      for (const Form form : FormsOf(format::TraitsOf(op))) {
        EXPECT_TRUE(seen_.contains({op, form}))
            << schema::EnumNameOp(op) << " never ran in form " << static_cast<int>(form);
      }
    }
  }

 private:
  std::set<std::pair<schema::Op, Form>> seen_;
};

TEST(ReplayTest, TheCorpusFindsNoFault) {
  int runs = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/fuzz/corpus")) {
    const format::MappedFile file = Must(format::MappedFile::Open(entry.path()));
    const Result<Outcome> outcome = Exercise(file.bytes());
    ASSERT_TRUE(outcome.ok()) << entry.path() << ": " << ErrorOf(outcome);
    if (*outcome == Outcome::kRan) ++runs;
  }
  // A stricter loader must not leave the corpus testing nothing.
  EXPECT_GE(runs, 30);
}

TEST(ReplayTest, MutantsFindNoFaultAndRunEveryOperator) {
  Coverage coverage;
  for (uint32_t seed = 0; seed < 600; ++seed) {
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
