#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/draft.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

// Its three scores are the mean red, green and blue of the central square, less 100.
std::string ColourModel() {
  draft::Draft model;
  const AffineParams levels{.scale = 1, .zero_point = -28};
  const uint32_t image = model.AddInput({1, 4, 4, 3}, levels);
  auto& steps = model.inputs[0]->preprocessing = std::make_unique<draft::PreprocessingT>();
  steps->fit = draft::Fit::Crop;
  steps->divisor = 1;
  steps->mean = {100, 100, 100};
  steps->deviation = {1, 1, 1};
  draft::MeanT mean;
  mean.axes = {1, 2};
  model.self_test = std::make_unique<draft::SelfTestT>();
  model.AddOutput(model.AddNode(mean, {image}, /*rank=*/2, levels));
  const std::vector<std::byte> file = model.ToFile();
  return {reinterpret_cast<const char*>(file.data()), file.size()};
}

// 120 by 40 pixels. The crop and its filter stay clear of the white at both ends.
std::string Banner(std::string_view header, std::string_view centre) {
  std::string image(header);
  for (int pixel = 0; pixel < 120 * 40; ++pixel) {
    const int x = pixel % 120;
    image += x >= 20 && x < 100 ? std::string(centre) : std::string(centre.size(), '\xFF');
  }
  return image;
}

struct Target {
  const char* architecture;
  const char* emulator;
};

class ClassifyTest : public testing::TestWithParam<Target> {
 protected:
  // What the program prints, and then its exit status.
  static std::string Classify(const std::string& model, const std::string& image) {
    const std::string folder = testing::TempDir();
    std::ofstream(folder + "model.tare", std::ios::binary) << model;
    std::ofstream(folder + "image", std::ios::binary) << image;
    const std::string command = std::string(GetParam().emulator) +
                                " tests/examples/programs/classify-" + GetParam().architecture +
                                " '" + folder + "model.tare' '" + folder + "image' 2>&1; echo $?";
    // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
    FILE* pipe = popen(command.c_str(), "r");
    std::string printed;
    for (int c = getc(pipe); c != EOF; c = getc(pipe)) printed += static_cast<char>(c);
    pclose(pipe);
    return printed;
  }
};

TEST_P(ClassifyTest, RanksTheColoursOfTheCrop) {
  const std::string colour{30, 120, 70};
  EXPECT_EQ(Classify(ColourModel(), Banner("P6\n# 1 comment\n120 40\n255\n", colour)),
            "class 1: 20\nclass 2: -30\nclass 0: -70\n0\n");
  // A first pixel that is a space must not be taken for part of the header.
  EXPECT_EQ(Classify(ColourModel(), "P5 2 1 255\n  "),
            "class 0: -68\nclass 1: -68\nclass 2: -68\n0\n");
}

TEST_P(ClassifyTest, ExplainsABadImageOrModel) {
  const std::string model = ColourModel();
  EXPECT_THAT(Classify(model, "P6 2 2 255\nshort"), HasSubstr("image: it is cut short\n1\n"));
  for (const char* image : {"", "GIF89a", "P6 4294967297 1 255\nrgb", "P5 1 1 65535\nab"}) {
    EXPECT_THAT(Classify(model, image), HasSubstr("not a binary PPM or PGM file")) << image;
  }
  EXPECT_THAT(Classify(model.substr(0, model.size() - 1), "P5 1 1 255\na"),
              HasSubstr("model.tare: the file is damaged or cut short"));
}

INSTANTIATE_TEST_SUITE_P(, ClassifyTest,
                         testing::Values(Target{"x86_64", ""},
                                         Target{"aarch64", "$QEMU_AARCH64 -cpu cortex-a53"},
                                         Target{"armv7", "$QEMU_ARM -cpu cortex-a7"}),
                         [](const auto& row) { return row.param.architecture; });

}  // namespace
}  // namespace tare
