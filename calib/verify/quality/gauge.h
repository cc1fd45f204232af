#ifndef TARE_CALIB_VERIFY_QUALITY_GAUGE_H_
#define TARE_CALIB_VERIFY_QUALITY_GAUGE_H_

#include <ATen/core/Tensor.h>

#include <optional>
#include <random>
#include <string>

#include "calib/base/interface/quality.h"

namespace tare {

// What the errors of one judged tensor are measured against. It is learned from the float model's
// values on some samples, and its tensors are on the host.
struct Gauge {
  // Vectors up to this length are judged column by column.
  static constexpr int64_t kMostColumns = 16;

  std::string name;
  OutputKind kind = OutputKind::kValues;
  // Otherwise the kind is a guess, and the values count too.
  bool is_stated = false;
  // Whether a softmax or a sigmoid has been applied.
  bool holds_probabilities = false;
  // Whether its scores cover whole regions, and are not a few finds among many.
  bool is_mask = false;
  // See JudgedTensor.
  bool precedes_decision = false;

  // Whether axis 0 of a call holds samples.
  bool has_batch_axis = false;
  // Of a batch of calls: the axis of the classes or channels. Without one, all of a sample is.
  std::optional<int64_t> column_axis;
  bool is_one_row = false;

  // [rows, columns] and [columns]. The second serves samples of other shapes.
  at::Tensor mean;
  at::Tensor column_means;
  // [columns]
  at::Tensor column_variances;
  // The mean of Probabilities over all rows.
  at::Tensor usual_probabilities;
  // For kPixels: which entries of a sample are coordinates, and the image's longer side.
  at::Tensor coordinates;
  double side = 0;

  // A batch of calls as floats, [samples, rows, columns]. The methods below take that form.
  at::Tensor Rows(const at::Tensor& calls) const;
  at::Tensor Centered(const at::Tensor& rows) const;
  // For classes, scores and tokens.
  at::Tensor Probabilities(const at::Tensor& rows) const;

  // A random direction about the float values `rows`. Its product with a small error has a
  // variance that grows as the noise of that aspect does.
  at::Tensor DrawProbe(QualityCheck::Aspect aspect, const at::Tensor& rows,
                       std::mt19937_64& random) const;
};

// False for infinities, NaNs and the sentinels of masks.
at::Tensor IsMeasurable(const at::Tensor& values);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_QUALITY_GAUGE_H_
