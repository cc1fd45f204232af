#include "calib/data/images/preprocess_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "calib/data/images/image_input.h"
#include "sdk/image/image.h"

namespace tare {
namespace {

template <typename T>
struct Choice {
  std::string_view name;
  T value;
};

constexpr auto kPresets = std::to_array<Choice<Preprocessing>>({
    {"imagenet",
     {.fit = Fit::kCrop, .mean = {0.485f, 0.456f, 0.406f}, .deviation = {0.229f, 0.224f, 0.225f}}},
    {"yolo", {.fit = Fit::kLetterbox, .interpolation = Interpolation::kOpenCv, .pad_value = 114}},
    {"unit", {.fit = Fit::kStretch}},
    {"raw", {.fit = Fit::kStretch, .divisor = 1.0f}},
});
constexpr auto kFits = std::to_array<Choice<Fit>>(
    {{"crop", Fit::kCrop}, {"stretch", Fit::kStretch}, {"letterbox", Fit::kLetterbox}});
constexpr auto kInterpolations = std::to_array<Choice<Interpolation>>(
    {{"pillow", Interpolation::kPillow}, {"opencv", Interpolation::kOpenCv}});

// The share of the scaled image that ImageNet models see.
constexpr double kCropShare = 0.875;
// No statistic of values from 0 to 1 comes near this.
constexpr float kLargestUnitStatistic = 4.0f;

// Leaves `value` alone if the flag was not given.
template <typename T, size_t kCount>
Status Choose(std::string_view flag, std::string_view name,
              const std::array<Choice<T>, kCount>& choices, T& value) {
  if (name.empty()) return {};
  std::vector<std::string_view> names;
  for (const Choice<T>& choice : choices) {
    if (choice.name == name) {
      value = choice.value;
      return {};
    }
    names.push_back(choice.name);
  }
  return InvalidArgument(
      fmt::format("{} '{}' is unknown; choose one of {}", flag, name, fmt::join(names, ", ")));
}

Status SetStatistic(std::string_view flag, const std::vector<float>& values, int channels,
                    float divisor, std::array<float, 3>& statistic) {
  if (values.empty()) return {};
  if (values.size() != 1 && std::ssize(values) != channels) {
    return InvalidArgument(fmt::format(
        "{} has {} values; give one{}", flag, values.size(),
        channels == 1 ? ", as the input has one channel" : ", or one for each of the 3 channels"));
  }
  for (size_t c = 0; c < statistic.size(); ++c) {
    statistic[c] = values[c % values.size()];
    if (!std::isfinite(statistic[c])) {
      return InvalidArgument(fmt::format("{} {} is not a finite number", flag, statistic[c]));
    }
    if (divisor != 1.0f && std::abs(statistic[c]) > kLargestUnitStatistic) {
      return InvalidArgument(
          fmt::format("{} {} looks meant for pixels from 0 to 255, but they are divided by 255 "
                      "first; use --preprocess raw, or divide it by 255",
                      flag, statistic[c]));
    }
  }
  return {};
}

Status SetNormalization(const PreprocessOptions& options, int channels, Preprocessing& result) {
  if (options.preset == "imagenet" && channels == 1 &&
      (options.mean.empty() || options.deviation.empty())) {
    return InvalidArgument(
        "--preprocess imagenet is for colour, but the input has one channel; add --mean and --std");
  }
  result.bgr = options.bgr;
  if (options.bgr) {
    std::ranges::reverse(result.mean);
    std::ranges::reverse(result.deviation);
  }
  TARE_RETURN_IF_ERROR(SetStatistic("--mean", options.mean, channels, result.divisor, result.mean));
  TARE_RETURN_IF_ERROR(
      SetStatistic("--std", options.deviation, channels, result.divisor, result.deviation));
  const float least = std::ranges::min(result.deviation);
  if (least <= 0 || !std::isfinite(255.0f / least)) {
    return InvalidArgument(fmt::format("--std is {}; it must be above 0", least));
  }
  return {};
}

Status SetResize(const PreprocessOptions& options, const DataInput& input, const ImageInput& image,
                 Preprocessing& result) {
  const bool sized = image.height.is_static() && image.width.is_static();
  const int64_t shorter = std::min(image.height.factor(), image.width.factor());
  const int64_t longer = std::max(image.height.factor(), image.width.factor());
  if (!options.resize) {
    if (options.preset != "imagenet" || result.fit != Fit::kCrop) return {};
    if (!sized)
      return UnknownImageSize(input, image.height.is_static() ? image.width : image.height);
    const auto side = static_cast<double>(std::min<int64_t>(longer, kMaxImageSide));
    result.resize = static_cast<int32_t>(std::lround(side / kCropShare));
    return {};
  }
  result.resize = *options.resize;
  if (result.resize < 1 || result.resize > kMaxImageSide) {
    return InvalidArgument(
        fmt::format("--resize is {}; it must be 1 to {}", result.resize, kMaxImageSide));
  }
  if (!sized) return {};
  if (result.resize < shorter) {
    return InvalidArgument(
        fmt::format("--resize {} is smaller than input '{}' {}; give at least {}", result.resize,
                    input.name, ToString(input.shape), shorter));
  }
  if (result.fit != Fit::kCrop && result.resize != longer) {
    return InvalidArgument(
        fmt::format("--resize {} would have no effect, as images are scaled straight to input '{}' "
                    "{}; add --fit crop, or leave it out",
                    result.resize, input.name, ToString(input.shape)));
  }
  return {};
}

std::string DescribeFit(const Preprocessing& preprocessing) {
  const int32_t side = preprocessing.resize;
  if (preprocessing.fit == Fit::kCrop) {
    return side == 0 ? "centre crop" : fmt::format("shorter side to {}, centre crop", side);
  }
  const std::string to = side == 0 ? "" : fmt::format(" to {}", side);
  if (preprocessing.fit == Fit::kStretch) return "stretch" + to;
  return fmt::format("letterbox{} with grey {}", to, preprocessing.pad_value);
}

std::string DescribeStatistic(const std::array<float, 3>& values) {
  if (values[0] == values[1] && values[1] == values[2]) return fmt::to_string(values[0]);
  return fmt::format("({})", fmt::join(values, ", "));
}

}  // namespace

Result<Preprocessing> ResolvePreprocessing(const PreprocessOptions& options,
                                           const DataInput& input) {
  Preprocessing result;
  TARE_RETURN_IF_ERROR(
      Choose("--preprocess", options.preset.empty() ? "unit" : options.preset, kPresets, result));
  TARE_RETURN_IF_ERROR(Choose("--fit", options.fit, kFits, result.fit));
  TARE_RETURN_IF_ERROR(
      Choose("--interpolation", options.interpolation, kInterpolations, result.interpolation));
  const int pad_value = options.pad_value.value_or(result.pad_value);
  if (pad_value < 0 || pad_value > 255) {
    return InvalidArgument(fmt::format("--pad-value is {}; it must be 0 to 255", pad_value));
  }
  result.pad_value = static_cast<uint8_t>(pad_value);
  TARE_ASSIGN_OR_RETURN(const ImageInput image, AsImageInput(input));
  result.channels_first = image.channels_first;
  TARE_RETURN_IF_ERROR(SetResize(options, input, image, result));
  TARE_RETURN_IF_ERROR(SetNormalization(options, image.channels, result));
  return result;
}

std::string Describe(const Preprocessing& preprocessing) {
  const Preprocessing neutral;
  std::string text = fmt::format(
      "{} ({}), {}, {}", DescribeFit(preprocessing),
      preprocessing.interpolation == Interpolation::kPillow ? "pillow" : "opencv",
      preprocessing.bgr ? "BGR" : "RGB", preprocessing.channels_first ? "NCHW" : "NHWC");
  text += preprocessing.divisor == 1.0f ? ", 0-255"
                                        : fmt::format(", divided by {}", preprocessing.divisor);
  if (preprocessing.mean != neutral.mean) text += ", mean " + DescribeStatistic(preprocessing.mean);
  if (preprocessing.deviation != neutral.deviation) {
    text += ", std " + DescribeStatistic(preprocessing.deviation);
  }
  return text;
}

}  // namespace tare
