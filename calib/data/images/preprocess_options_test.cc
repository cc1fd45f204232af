#include "calib/data/images/preprocess_options.h"

#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

std::string Resolve(const PreprocessOptions& options, const Shape& shape = {1, 3, 224, 224}) {
  const Result<Preprocessing> result = ResolvePreprocessing(options, {"x", shape});
  return result.ok() ? Describe(*result) : "error: " + result.status().message();
}

TEST(ResolvePreprocessingTest, KnowsThePresets) {
  EXPECT_EQ(Resolve({.preset = "imagenet"}),
            "shorter side to 256, centre crop (pillow), RGB, NCHW, divided by 255, "
            "mean (0.485, 0.456, 0.406), std (0.229, 0.224, 0.225)");
  EXPECT_EQ(Resolve({.preset = "yolo"}),
            "letterbox with grey 114 (opencv), RGB, NCHW, divided by 255");
  EXPECT_EQ(Resolve({.preset = "unit"}), "stretch (pillow), RGB, NCHW, divided by 255");
  EXPECT_EQ(Resolve({.preset = "raw"}, {1, 32, 32, 3}), "stretch (pillow), RGB, NHWC, 0-255");
}

TEST(ResolvePreprocessingTest, FlagsOverrideThePreset) {
  EXPECT_EQ(Resolve({.resize = 232, .fit = "crop", .mean = {0.5}, .interpolation = "opencv"}),
            "shorter side to 232, centre crop (opencv), RGB, NCHW, divided by 255, mean 0.5");
  EXPECT_THAT(Resolve({.preset = "yolo", .pad_value = 0}), HasSubstr("letterbox with grey 0"));
  EXPECT_THAT(Resolve({.preset = "raw", .mean = {104, 117, 123}, .bgr = true}),
              HasSubstr("BGR, NCHW, 0-255, mean (104, 117, 123)"));
  // A preset's statistics follow their colours.
  EXPECT_THAT(Resolve({.preset = "imagenet", .bgr = true}),
              HasSubstr("mean (0.406, 0.456, 0.485)"));
}

TEST(ResolvePreprocessingTest, RefusesWhatCannotBeMeant) {
  const struct {
    PreprocessOptions options;
    const char* want;
  } cases[] = {
      {{.preset = "coco"}, "one of imagenet, yolo, unit, raw"},
      {{.fit = "pad"}, "one of crop, stretch, letterbox"},
      {{.mean = {127.5}}, "--preprocess raw"},
      {{.deviation = {58, 57, 57}}, "--preprocess raw"},
      {{.deviation = {0}}, "above 0"},
      {{.mean = {0, 0}}, "has 2 values"},
      {{.pad_value = 256}, "0 to 255"},
      {{.resize = 256}, "add --fit crop"},
      {{.resize = 100, .fit = "crop"}, "at least 224"},
  };
  for (const auto& c : cases) {
    EXPECT_FALSE(c.options.empty()) << c.want;
    EXPECT_THAT(Resolve(c.options), HasSubstr(c.want));
  }
  EXPECT_THAT(Resolve({.preset = "imagenet"}, {1, 3, 224, Dim::Named("w")}),
              HasSubstr("--dim w=N"));
  EXPECT_THAT(Resolve({.preset = "imagenet"}, {1, 1, 28, 28}), HasSubstr("one channel"));
  EXPECT_TRUE(PreprocessOptions().empty());
}

}  // namespace
}  // namespace tare
