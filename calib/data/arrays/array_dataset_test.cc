#include <cmath>
#include <numeric>

#include "calib/data/dataset.h"
#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Sizes = std::vector<int64_t>;

Array Counting(const Sizes& shape, float first = 0) {
  Array array{shape, std::vector<float>(ElementCount(ToShape(shape)).factor())};
  std::iota(array.values.begin(), array.values.end(), first);
  return array;
}

Result<std::unique_ptr<Dataset>> Open(const std::vector<NamedArray>& arrays,
                                      const std::vector<DataInput>& inputs) {
  const std::filesystem::path path = MakeTestFolder() / "data.npz";
  WriteNpz(path, arrays);
  return OpenDataset(path, inputs, {});
}

TEST(ArrayDatasetTest, BindsByNameNotByOrder) {
  const auto data =
      Must(Open({{"b", Counting({2, 2}, 10)}, {"other", Counting({7})}, {"a", Counting({2, 2})}},
                {{"a", {1, 2}}, {"b", {1, 2}}}));
  const Batch batch = Must(data->Read(Sizes{1}));
  EXPECT_THAT(batch.inputs[0].values, ElementsAre(2, 3));
  EXPECT_THAT(batch.inputs[1].values, ElementsAre(12, 13));
  EXPECT_FALSE(data->layout().has_labels);
  EXPECT_THAT(ErrorOf(data->Read(Sizes{2})), HasSubstr("no sample 2"));
}

TEST(ArrayDatasetTest, TakesTheArrayThatFitsTheOnlyInput) {
  const Dim n = Dim::Named("n");
  const struct {
    const char* why;
    Sizes array;
    Shape input;
    Sizes sample;
    bool whole;
  } cases[] = {
      {"rows of a fixed batch", {5, 3}, {4, 3}, {1, 3}, false},
      {"whole inputs", {5, 4, 3}, {4, 3}, {4, 3}, true},
      {"a name takes its size", {5, 7}, {1, n}, {1, 7}, false},
      {"grey NCHW", {5, 6, 7}, {n, 1, 6, 7}, {1, 1, 6, 7}, false},
      {"grey NHWC", {5, 6, 7}, {n, 6, 7, 1}, {1, 6, 7, 1}, false},
      {"transposed onto names", {5, 6, 7, 3}, {1, 3, n, Dim::Named("w")}, {1, 3, 6, 7}, false},
  };
  for (const auto& c : cases) {
    const auto data =
        Must(Open({{"index", Counting({5})}, {"arr_0", Counting(c.array)}}, {{"x", c.input}}));
    EXPECT_EQ(data->layout().samples, 5) << c.why;
    EXPECT_EQ(data->layout().sample_shapes[0], c.sample) << c.why;
    EXPECT_EQ(data->layout().whole_inputs, c.whole) << c.why;
  }
}

TEST(ArrayDatasetTest, TransposesOnlyIfOneLayoutFits) {
  const auto check = [](const Sizes& array, const Shape& input, const std::vector<float>& want,
                        const char* note) {
    const auto data = Must(Open({{"x", Counting(array)}}, {{"x", input}}));
    EXPECT_EQ(Must(data->Read(Sizes{0})).inputs[0].values, want);
    EXPECT_THAT(data->layout().notes, ElementsAre(HasSubstr(note)));
  };
  check({1, 2, 2, 3}, {1, 3, 2, 2}, {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11}, "NHWC to NCHW");
  check({1, 3, 2, 2}, {1, 2, 2, 3}, {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11}, "NCHW to NHWC");
  check({1, 2, 1, 2, 3}, {2, 3, 1, 2}, {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11}, "NHWC to NCHW");
  check({1, 3, 3, 3}, {1, 3, 3, 3}, Counting({27}).values, "model's own layout");
}

TEST(ArrayDatasetTest, SaysWhyArraysDoNotBind) {
  const Dim n = Dim::Named("n");
  const std::vector<DataInput> one = {{"x", {1, 3}}};
  const std::vector<DataInput> two = {{"a", {2, n}}, {"b", {2, n}}};
  const auto error = [](const Sizes& a, const Sizes& b, const std::vector<DataInput>& inputs) {
    return ErrorOf(Open({{"a", Counting(a)}, {"b", Counting(b)}}, inputs));
  };
  EXPECT_THAT(error({5, 4}, {5}, one), HasSubstr("shape [samples, 3]; found 'a' [5, 4], 'b' [5]"));
  EXPECT_THAT(error({5, 3}, {5, 3}, one), HasSubstr("arrays 'a', 'b' all fit input 'x'"));
  EXPECT_THAT(error({5, 3}, {5, 4}, two), HasSubstr("'b' has shape [5, 4], but input 'b' is [2, n] "
                                                    "and needs an array of shape [samples, 3]"));
  EXPECT_THAT(error({5, 3}, {6, 3}, two), HasSubstr("'b' has 6 samples, but array 'a' has 5"));
  EXPECT_THAT(error({5, 2, 3}, {5, 3}, two), HasSubstr("stack all arrays the same way"));
  EXPECT_THAT(error({5, 3}, {5, 3}, {two[0], one[0]}), HasSubstr("no array is named 'x'"));
}

TEST(ArrayDatasetTest, NamesTheSampleThatIsNotFinite) {
  const auto data = Must(Open({{"x", {{3, 2}, {0, 1, 2, NAN, -INFINITY, 5}}}}, {{"x", {1, 2}}}));
  EXPECT_THAT(ErrorOf(data->Read(Sizes{0, 1})), HasSubstr("sample 1 of array 'x': it holds NaN"));
  EXPECT_THAT(ErrorOf(data->Read(Sizes{2})), HasSubstr("sample 2 of array 'x': it holds infinity"));
}

Result<std::unique_ptr<Dataset>> OpenWithLabels(const Array& labels) {
  return Open({{"images", Counting({2, 3})}, {"labels", labels}}, {{"x", {1, 3}}});
}

TEST(ArrayDatasetTest, ReadsLabelsAsARowAColumnOrOneHot) {
  for (const Array& labels :
       {Array{{2}, {2, 0}}, Array{{2, 1}, {2, 0}}, Array{{2, 3}, {0, 0, 1, 1, 0, 0}}}) {
    EXPECT_THAT(Must(Must(OpenWithLabels(labels))->Read(Sizes{0, 1})).labels, ElementsAre(2, 0));
  }
}

TEST(ArrayDatasetTest, LabelsThatAreNoClassesStopNothing) {
  const auto problem = [](const Array& labels) {
    const auto data = Must(OpenWithLabels(labels));
    EXPECT_THAT(Must(data->Read(Sizes{0, 1})).labels, ElementsAre());
    return data->layout().label_problem;
  };
  EXPECT_THAT(problem(Counting({2, 4})), HasSubstr("neither a class number nor a one-hot row"));
  EXPECT_THAT(problem({{2, 2}, {0, 1, 1, 1}}),
              HasSubstr("sample 1 of array 'labels': it is neither"));
  EXPECT_THAT(problem(Counting({3})), HasSubstr("2 samples but 3 labels"));
  EXPECT_THAT(problem({{2}, {1, 0.5}}),
              HasSubstr("sample 1 of array 'labels': 0.5 is not a class number"));
}

// Two RGB pixels, channels last, for an input that takes blue first, and channels first.
Result<Batch> ReadPixels(const std::vector<float>& values, const std::string& type,
                         bool stated = true) {
  const std::filesystem::path path = MakeTestFolder() / "data.npy";
  WriteNpy(path, {{1, 1, 2, 3}, values}, type);
  const DataInput input{
      "x",
      {1, 3, 1, 2},
      Preprocessing{
          .fit = Fit::kStretch, .bgr = true, .mean = {0.5, 0.5, 0}, .deviation = {0.5, 0.25, 1}}};
  TARE_ASSIGN_OR_RETURN(const auto data,
                        OpenDataset(path, {&input, 1}, {.expects_preprocessing = stated}));
  return data->Read(Sizes{0});
}

TEST(ArrayDatasetTest, PixelsGetThePreprocessing) {
  for (const bool stated : {true, false}) {
    EXPECT_THAT(
        Must(ReadPixels({51, 0, 255, 102, 255, 0}, "|u1", stated)).inputs[0].values,
        testing::Pointwise(testing::FloatNear(1e-6), std::vector{1.0, -1.0, -2.0, 2.0, 0.2, 0.4}));
  }
}

TEST(ArrayDatasetTest, OtherArraysMustHaveHadIt) {
  const std::vector<float> pixels{51, 0, 255, 102, 255, 0};
  const std::vector<float> divided{0.2, 0, 1, 0.41, 1, 0};
  const auto refused = HasSubstr("which the preprocessing cannot have produced");
  EXPECT_THAT(ErrorOf(ReadPixels(pixels, "<f4")), refused);
  EXPECT_THAT(ErrorOf(ReadPixels(pixels, "<i8", /*stated=*/false)), refused);
  EXPECT_THAT(ErrorOf(ReadPixels(divided, "<f4")), refused);
  EXPECT_THAT(ErrorOf(ReadPixels({-0.9, 0.3, 0.1, 0.77, -1, 0.9}, "<f4")), refused);
  Must(ReadPixels(divided, "<f4", /*stated=*/false));
  EXPECT_THAT(Must(ReadPixels({1, -2, 0.25, -1, 2, 0.5}, "<f4")).inputs[0].values,
              ElementsAre(1, -1, -2, 2, 0.25, 0.5));
}

}  // namespace
}  // namespace tare
