#ifndef TARE_CALIB_BASE_INTERFACE_QUALITY_H_
#define TARE_CALIB_BASE_INTERFACE_QUALITY_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Public; include tare_host.h.
namespace tare {

// What an output's reader does with it.
enum class OutputKind : uint8_t {
  // Takes the numbers as they are: a regression, an embedding, an image or a waveform.
  kValues,
  // Chooses among classes, by logits or by the probabilities of a softmax.
  kClasses,
  // Compares each entry with a threshold: logits, or the probabilities of a sigmoid.
  kScores,
  // Finds points in the input image.
  kPixels,
  // Draws the next token of a text.
  kTokens,
  kIgnored,
};

inline constexpr std::array<std::string_view, 6> kOutputKindNames = {
    "values", "classes", "scores", "pixels", "tokens", "ignored"};

// One way in which an output, or a part of one, can differ from the float model's.
struct QualityCheck {
  enum class Aspect : uint8_t {
    // For these three, `error` is the root mean square error over the float values' deviation.
    kAllValues,
    kWorstColumn,
    kWorstSamples,
    // The share of the decisions that change, over all thresholds.
    kDecisions,
    // The mean error of a coordinate.
    kPixels,
    // The KL divergence of the next token.
    kTokens,
  };

  std::string output;
  OutputKind kind = OutputKind::kValues;
  Aspect aspect = Aspect::kAllValues;
  // On one scale for all aspects: 20 dB is good, and each 6 dB more halve the error.
  double db = 0;
  double error = 0;
  // For kWorstColumn.
  int64_t column = 0;
  // Checks of the same output or part have the same number.
  size_t tensor = 0;

  // The same check, if the power of the noise were that many times as large.
  QualityCheck Scaled(double power) const;
};

// Such as "2.1% of the decisions change".
std::string Describe(const QualityCheck& check);

// How close a model is to the float one, as the readers of its outputs would see it.
struct Quality {
  struct Sample {
    // Its index in the data, and the file or array that holds it if the data has several.
    int64_t index = 0;
    std::string source;
    // For that sample alone.
    QualityCheck check;
  };

  // The last check of each output is the one that its kind is about.
  std::vector<QualityCheck> checks;
  std::vector<Sample> worst_samples;

  // Null without checks.
  const QualityCheck* Worst() const;
  std::vector<QualityCheck> WorstOfEachOutput() const;
  // The worst check's, and at most kMostDb.
  double db() const;
  // The power of the noise over the signal's, as a mean over the outputs' last checks. Unlike db(),
  // it is about the sum of what single layers cause, and so suits a search.
  double noise() const;
  // Whether each output's mean would do about as well.
  bool IsNoBetterThanConstant() const;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_QUALITY_H_
