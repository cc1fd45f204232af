// Fourier transforms and filter banks.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

struct Transform {
  int64_t length = 0;
  // Entries of the input that it reads, and of the output.
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool is_inverse = false;
  // The input is half of a spectrum, whose other half mirrors it.
  bool gives_reals = false;
};

// As a matrix product. `x` is [..., inputs, 1 or 2], for real or complex numbers.
Symbol Fourier(const Symbol& x, const Transform& transform) {
  const auto [length, inputs, outputs, is_inverse, gives_reals] = transform;
  const int64_t parts = x.size(-1) == 2 ? 2 : 1;
  const int64_t result_parts = gives_reals ? 1 : 2;
  const Sizes sizes = {inputs * parts, outputs * result_parts};
  if (const Result<int64_t> count = CheckedCount(sizes, Literal()); !count.ok())
    return {x.node(), count.status()};
  std::vector<float> matrix;
  for (int64_t row = 0; row < sizes[0]; ++row) {
    const int64_t n = row / parts;
    const double gain = (gives_reals && 2 * n % length != 0 ? 2 : 1) /
                        (is_inverse ? static_cast<double>(length) : 1);
    for (int64_t column = 0; column < sizes[1]; ++column) {
      const double turns =
          static_cast<double>(n * (column / result_parts) % length) / static_cast<double>(length);
      // An imaginary part is a quarter of a turn ahead.
      const auto quarters = static_cast<double>((row % parts) - (column % result_parts));
      matrix.push_back(
          static_cast<float>(gain * std::cos(2 * std::numbers::pi *
                                             ((is_inverse ? turns : -turns) + (quarters / 4)))));
    }
  }
  Shape shape = x.shape();
  shape.resize(std::max(x.rank() - 2, 0));
  shape.insert(shape.end(), {outputs, result_parts});
  const Symbol basis(x.node(), Tensor::Of({sizes, std::move(matrix)}, x.node().name + "/basis"));
  // Not as weights, which would be quantized and trained.
  return Layer(MatMul{}, {x.Reshaped({-1, sizes[0]}), basis}).Reshaped(shape);
}

Status CheckLength(int64_t length) {
  return length >= 1 && length <= INT32_MAX ? Status()
                                            : InvalidModel(fmt::format("its length is {}", length));
}

Result<Tensor> ImportDft(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(
      const int64_t stated,
      node.Has(2) ? node.Int(2) : node.attributes.Int("axis", node.opset < 20 ? 1 : -2));
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated, node.input(0).rank()));
  const Symbol x = node.In(0).Moved(axis, -2);
  if (!x.size(-2).is_static()) return node.NeedsSizes("its transform", {x.size(-2)});
  const int64_t given = x.size(-2).factor();
  const bool is_half = node.attributes.Flag("onesided");
  Transform transform{.is_inverse = node.attributes.Flag("inverse")};
  transform.gives_reals = is_half && transform.is_inverse;
  TARE_ASSIGN_OR_RETURN(
      transform.length,
      node.Has(1) ? node.Int(1) : int64_t{transform.gives_reals ? 2 * (given - 1) : given});
  TARE_RETURN_IF_ERROR(CheckLength(transform.length));
  const int64_t half = (transform.length / 2) + 1;
  transform.inputs = std::min(given, transform.gives_reals ? half : transform.length);
  transform.outputs = is_half && !transform.is_inverse ? half : transform.length;
  return Fourier(x.Sliced(-2, 0, transform.inputs), transform).Moved(-2, axis).result();
}

Result<Tensor> ImportStft(OnnxNode& node) {
  node.stays_float = true;
  // PyTorch leaves out the last axis of a real signal.
  const Symbol x = node.input(0).rank() == 2 ? node.In(0).Unsqueezed({2}) : node.In(0);
  TARE_ASSIGN_OR_RETURN(const int64_t step, node.Int(1));
  TARE_ASSIGN_OR_RETURN(
      const int64_t length,
      node.Has(3) ? node.Int(3) : int64_t{node.Has(2) ? node.In(2).size(0).factor() : 0});
  TARE_RETURN_IF_ERROR(CheckLength(step));
  TARE_RETURN_IF_ERROR(CheckLength(length));
  const Symbol starts =
      Symbol::Count(node, x.size(1)).Sliced(0, 0, length == 1 ? INT32_MAX : 1 - length, step);
  Symbol frames =
      Layer(Gather{}, {starts.Unsqueezed({1}) + Symbol::Count(node, length), x.Moved(1, 0)})
          .Moved(2, 0);
  if (node.Has(2)) frames = frames * node.In(2).Unsqueezed({1});
  return Fourier(frames, {length, length,
                          node.attributes.Flag("onesided", true) ? (length / 2) + 1 : length})
      .result();
}

// Triangles between points that are evenly spaced on the mel scale, and rounded down to bins.
Result<Tensor> ImportMelWeightMatrix(OnnxNode& node) {
  node.attributes.Ignore("output_datatype");
  TARE_ASSIGN_OR_RETURN(const int64_t bands, node.Int(0));
  TARE_ASSIGN_OR_RETURN(const int64_t length, node.Int(1));
  TARE_RETURN_IF_ERROR(CheckLength(bands));
  TARE_RETURN_IF_ERROR(CheckLength(length));
  const Expression to_mel = Apply(Function::kLog, 1.0f + (Expression() / 700.0f));
  const Symbol low = node.In(3).Map(to_mel);
  const Symbol mels = low + (Symbol::Count(node, bands + 2).Floats() *
                             (node.In(4).Map(to_mel) - low) / (bands + 2));
  const Symbol points = ((mels.Map(Function::kExp) - 1) * 700 * (length + 1) / node.In(2).Floats())
                            .Map(Function::kFloor);
  const Symbol bins = Symbol::Count(node, (length / 2) + 1, 1).Floats();
  const Symbol centres = points.Sliced(0, 1, -1);
  const Symbol width =
      Where(Less(bins, centres), centres - points.Sliced(0, 0, -2), points.Sliced(0, 2) - centres);
  return Max(1 - ((bins - centres).Map(Function::kAbs) / Max(width, 1)), 0).result();
}

constexpr auto kSignalOperators = std::to_array<Operator>({
    {"DFT", ImportDft},
    {"MelWeightMatrix", ImportMelWeightMatrix, Variable::kNone},
    {"STFT", ImportStft, Variable::kAll},
});

}  // namespace

std::span<const Operator> SignalOperators() { return kSignalOperators; }

}  // namespace tare::importing::from_onnx
