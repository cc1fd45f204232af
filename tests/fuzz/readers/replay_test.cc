// What the readers' fuzzer does, without libFuzzer.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "tests/fuzz/readers/mutate_onnx.h"
#include "tests/fuzz/readers/readers.h"
#include "tests/support/results.h"

namespace tare::fuzz {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> CorpusOf(const Reader& reader) {
  std::vector<fs::path> files(
      fs::directory_iterator(fs::path("tests/fuzz/readers/corpus") / reader.name), {});
  std::ranges::sort(files);
  return files;
}

std::string Contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string Mutant(const Reader& reader, std::string bytes, const std::string& donor, Dice& dice) {
  if (reader.name == "onnx") {
    return (dice.OneIn(4) ? GraftOnnx(bytes, donor, dice) : MutateOnnx(bytes, dice))
        .value_or(bytes);
  }
  if (dice.OneIn(8)) return bytes.substr(0, dice.Below(bytes.size()));
  bytes[dice.Below(bytes.size())] = donor[dice.Below(donor.size())];
  return bytes;
}

class ReaderReplayTest : public testing::TestWithParam<Reader> {};

TEST_P(ReaderReplayTest, TheCorpusAndItsMutantsFindNoFault) {
  const Reader& reader = GetParam();
  const std::vector<fs::path> corpus = CorpusOf(reader);
  std::vector<Verdict> verdicts;
  Dice dice(0);
  for (const fs::path& file : corpus) {
    const std::string bytes = Contents(file);
    for (int turn = 0; turn < 20; ++turn) {
      const std::string donor = Contents(corpus[dice.Below(corpus.size())]);
      const Result<Verdict> verdict = Exercise(
          reader, turn == 0 ? bytes : Mutant(reader, bytes, donor, dice), testing::TempDir());
      ASSERT_TRUE(verdict.ok()) << file << ", turn " << turn << ": " << ErrorOf(verdict);
      verdicts.push_back(*verdict);
    }
  }
  EXPECT_THAT(verdicts, testing::IsSupersetOf({Verdict::kRead, Verdict::kRefused}));
}

INSTANTIATE_TEST_SUITE_P(, ReaderReplayTest, testing::ValuesIn(Readers().begin(), Readers().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace tare::fuzz
