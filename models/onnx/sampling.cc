// The operators that read an image at computed places.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/padding.h"
#include "models/importing/sizes.h"
#include "models/importing/window.h"
#include "models/onnx/interpolation.h"
#include "models/onnx/operators.h"
#include "models/onnx/window.h"

namespace tare::importing::from_onnx {
namespace {

// One of the entries along an axis that a sample blends.
struct Tap {
  Symbol index;
  Symbol weight;
};

// The weighted entries at all combinations of one tap for each axis. `x` is [N, C, ...], and the
// taps broadcast with `images`, which choose among the N. Channels come last.
std::vector<Symbol> WeighTaps(const Symbol& x, const Symbol& images,
                              const std::vector<std::vector<Tap>>& axes) {
  std::vector<Tap> corners = {{images, Symbol::Operand(1).Like(x)}};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    for (const Tap& outer : std::exchange(corners, {})) {
      for (const Tap& tap : axes[axis])
        corners.push_back({(outer.index * x.size(static_cast<int32_t>(2 + axis))) + tap.index,
                           outer.weight * tap.weight});
    }
  }
  const Symbol rows = x.Moved(1, -1).Reshaped({-1, x.size(1)});
  std::vector<Symbol> terms;
  for (const auto& [index, weight] : corners)
    terms.push_back(Layer(Gather{}, {index, rows}) * weight.Unsqueezed({-1}));
  return terms;
}

Symbol Chain(Function function, const std::vector<Symbol>& terms) {
  Symbol result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) result = Combine(function, result, terms[i]);
  return result;
}

// Linear with one on either side, and cubic with two.
std::vector<Tap> TapsAround(const Symbol& place, int reach) {
  const Symbol below = place.Map(Function::kFloor);
  std::vector<Tap> taps;
  for (int offset = 1 - reach; offset <= reach; ++offset) {
    taps.push_back(
        {below.Integers() + offset,
         (place - below - offset).Map(reach == 1 ? LinearWeight() : CubicWeight(-0.75f))});
  }
  return taps;
}

// Moves a tap that is outside its axis in.
Tap Confine(const Tap& tap, const Dim& size, const std::string& padding, bool aligns_corners) {
  const Symbol nearest = Min(Max(tap.index, 0), size - 1);
  if (padding == "zeros") return {nearest, Where(Equal(tap.index, nearest), tap.weight, 0)};
  if (padding == "border" || size == 1) return {nearest, tap.weight};
  return {Mirrored(tap.index, size, aligns_corners ? PadMode::kReflect : PadMode::kSymmetric),
          tap.weight};
}

Result<Tensor> ImportGridSample(OnnxNode& node) {
  node.stays_float = true;
  const Symbol x = node.In(0);
  const Symbol grid = node.In(1);
  const int32_t count = x.rank() - 2;
  if (count < 1 || count > 3 || grid.rank() != x.rank() || grid.size(-1) != count) {
    return InvalidModel(fmt::format("its grid {} is not for the input {}", ToString(grid.shape()),
                                    ToString(x.shape())));
  }
  const std::string mode = node.attributes.Text("mode", "linear");
  const std::string padding = node.attributes.Text("padding_mode", "zeros");
  const bool aligns_corners = node.attributes.Flag("align_corners");
  std::vector<std::vector<Tap>> axes(count);
  for (int32_t axis = 0; axis < count; ++axis) {
    const Dim size = x.size(2 + axis);
    const Symbol from_edge = grid.Entry(-1, count - 1 - axis) + 1;
    const Symbol place =
        aligns_corners ? from_edge * 0.5 * (size - 1) : ((from_edge * size) - 1) * 0.5;
    axes[axis] =
        mode == "nearest"
            ? std::vector<Tap>{{place.Map(Function::kRound).Integers(), Symbol::Operand(1).Like(x)}}
            : TapsAround(place, mode.ends_with("cubic") ? 2 : 1);
    for (Tap& tap : axes[axis]) tap = Confine(tap, size, padding, aligns_corners);
  }
  return Chain(Function::kAdd, WeighTaps(x, Symbol::Count(node, x.size(0), count), axes))
      .Moved(-1, 1)
      .result();
}

// The samples of all regions along one axis, as [regions, bins, samples].
struct RegionAxis {
  std::vector<Tap> taps;
  // Whether a region has that sample, and how many it has.
  Symbol is_used;
  Symbol count;
};

RegionAxis SampleRegions(OnnxNode& node, int32_t axis, int64_t bins) {
  const Dim size = node.In(0).size(2 + axis);
  const bool is_centred =
      node.attributes.Text("coordinate_transformation_mode",
                           node.opset < 16 ? "output_half_pixel" : "half_pixel") == "half_pixel";
  const Symbol corners =
      ((node.In(1) * node.attributes.Float("spatial_scale", 1)) - (is_centred ? 0.5 : 0))
          .Unsqueezed({1, 2});
  const Symbol start = corners.Entry(-1, 1 - axis);
  const Symbol length = corners.Entry(-1, 3 - axis) - start;
  const Symbol bin = Quotient(is_centred ? length : Max(length, 1), bins);
  int64_t most = node.attributes.Int("sampling_ratio", 0);
  Symbol count = Symbol::Operand(most).Like(length);
  if (most < 1) {
    // One sample for each pixel. A run fails for a region that is far larger than the image.
    most = (size.factor() / bins) + 2;
    count = bin.Map(Function::kCeil)
                .Integers()
                .Then([&](const Tensor& wanted) -> Result<Tensor> {
                  if (!size.is_static()) return node.NeedsSizes("a sampling_ratio of 0", {size});
                  return EmitBounded(node, wanted, most);
                })
                .Floats();
  }
  const Symbol samples = Symbol::Count(node, most).Floats();
  const Symbol place =
      start + (bin * (Symbol::Count(node, bins, 1).Floats() + ((samples + 0.5) / Max(count, 1))));
  const Symbol is_near = Min(AtMost(-1, place), AtMost(place, size));
  const Symbol inside = Min(Max(place, 0), size - 1);
  const Symbol below = inside.Map(Function::kFloor);
  return {{{below.Integers(), Where(is_near, 1 - (inside - below), 0)},
           {Min(below.Integers() + 1, size - 1), Where(is_near, inside - below, 0)}},
          Less(samples, count).Expanded(place.shape()),
          Max(count, 1).Expanded({1, 1, 1})};
}

Result<Tensor> ImportRoiAlign(OnnxNode& node) {
  node.stays_float = true;
  TARE_RETURN_IF_ERROR(ExpectImage(node.input(0).shape));
  const int64_t height = node.attributes.Int("output_height", 1);
  const int64_t width = node.attributes.Int("output_width", 1);
  if (height < 1 || width < 1)
    return InvalidModel(fmt::format("its output is {}x{}", height, width));
  RegionAxis rows = SampleRegions(node, 0, height);
  RegionAxis columns = SampleRegions(node, 1, width);
  for (Tap& tap : rows.taps) tap = {tap.index.Unsqueezed({3, 4}), tap.weight.Unsqueezed({3, 4})};
  for (Tap& tap : columns.taps) tap = {tap.index.Unsqueezed({1, 2}), tap.weight.Unsqueezed({1, 2})};
  const std::vector<Symbol> terms =
      WeighTaps(node.In(0), node.In(2).Unsqueezed({1, 2, 3, 4}), {rows.taps, columns.taps});
  const Symbol is_used =
      Min(rows.is_used.Unsqueezed({3, 4, 5}), columns.is_used.Unsqueezed({1, 2, 5}));
  if (node.attributes.Text("mode", "avg") == "max") {
    const Symbol largest = Where(is_used, Chain(Function::kMax, terms), -INFINITY)
                               .Reduced(Statistic::kMax, {2, 4}, false);
    return Where(is_used.Reduced(Statistic::kMax, {2, 4}, false), largest, 0).Moved(-1, 1).result();
  }
  const Symbol sums =
      Where(is_used, Chain(Function::kAdd, terms), 0).Reduced(Statistic::kSum, {2, 4}, false);
  return (sums / (rows.count * columns.count).Unsqueezed({3})).Moved(-1, 1).result();
}

// A convolution whose taps are moved by input 2, and weighed by input 4.
Result<Tensor> ImportDeformConv(OnnxNode& node) {
  TARE_RETURN_IF_ERROR(ExpectImage(node.input(0).shape));
  TARE_RETURN_IF_ERROR(node.Floats(1).status());
  const Symbol weights = node.In(1);
  const Sizes kernel = {weights.size(2).factor(), weights.size(3).factor()};
  node.attributes.Ignore("kernel_shape");
  TARE_ASSIGN_OR_RETURN(const Window2d window, ReadWindow(node, kernel));
  const int64_t sets = node.attributes.Int("offset_group", 1);
  const int64_t groups = node.attributes.Int("group", 1);
  if (!std::in_range<int32_t>(groups)) return InvalidModel(fmt::format("it has {} groups", groups));
  SourceNode precise = node;
  precise.stays_float = true;
  const Symbol x = Input(precise, 0);
  const Symbol given = Input(precise, 2);
  // Each set of channels with offsets of its own is an image.
  const Dim images = x.size(0) * sets;
  const Dim taps = kernel[0] * kernel[1];
  const Symbol offsets = given.Reshaped({images, taps, 2, given.size(2), given.size(3)});
  const Symbol in_kernel = Symbol::Count(precise, taps, 2);
  std::vector<std::vector<Tap>> axes(2);
  for (const int32_t axis : {0, 1}) {
    const WindowAxis& along = axis == 0 ? window.height : window.width;
    const Symbol tap = axis == 0 ? in_kernel / kernel[1] : Modulo(in_kernel, kernel[1]);
    const Symbol usual = (Symbol::Count(precise, given.size(2 + axis), 1 - axis) * along.stride) +
                         (tap * along.dilation) - along.pad_before;
    for (const Tap& near : TapsAround(usual.Floats() + offsets.Entry(2, axis), 1))
      axes[axis].push_back(Confine(near, x.size(2 + axis), "zeros", false));
  }
  Symbol samples = Chain(Function::kAdd, WeighTaps(x.Reshaped({images, -1, x.size(2), x.size(3)}),
                                                   Symbol::Count(precise, images, 3), axes));
  if (node.Has(4))
    samples = samples * Input(precise, 4).Reshaped({images, taps, given.size(2), given.size(3), 1});
  const Symbol patches = samples.Reshaped({x.size(0), sets, taps, given.size(2), given.size(3), -1})
                             .Transposed({0, 3, 4, 1, 5, 2})
                             .Reshaped({x.size(0), given.size(2), given.size(3), -1});
  Conv pointwise;
  pointwise.groups = static_cast<int32_t>(groups);
  return Layer(pointwise, {patches, weights.Reshaped({weights.size(0), 1, 1, -1}),
                           node.Has(3) ? node.In(3) : Symbol::Zeros(node, {weights.size(0)})})
      .Moved(-1, 1)
      .result();
}

// Adds up overlapping blocks, as PyTorch's Fold does.
Result<Tensor> ImportCol2Im(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes image, node.Ints(1));
  TARE_ASSIGN_OR_RETURN(const Sizes block, node.Ints(2));
  const size_t count = image.size();
  TARE_RETURN_IF_ERROR(
      CheckWindowNumbers("image_shape", image, std::clamp<size_t>(count, 1, 3), 1));
  TARE_RETURN_IF_ERROR(CheckWindowNumbers("block_shape", block, count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes strides, ReadList(node, "strides", count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes dilations, ReadList(node, "dilations", count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes pads, ReadList(node, "pads", 2 * count, 0));
  // [entries of a block, blocks], in the padded image.
  Symbol places = Symbol::Count(node, 1, 1);
  Shape padded;
  for (size_t i = 0; i < count; ++i) {
    const int64_t size = image[i] + pads[i] + pads[count + i];
    const Symbol starts =
        Symbol::Count(node, ((size - ((block[i] - 1) * dilations[i]) - 1) / strides[i]) + 1) *
        strides[i];
    const Symbol all = (places.Unsqueezed({1, 3}) * size) +
                       (Symbol::Count(node, block[i], 2) * dilations[i]) + starts;
    places = all.Reshaped({all.size(0) * all.size(1), -1});
    padded.emplace_back(size);
  }
  const Symbol x = node.In(0);
  const Symbol rows = x.Reshaped({-1, ElementCount(places.shape())}).Transposed({1, 0});
  const Symbol sums = Layer(
      Scatter{ScatterFunction::kAdd},
      {places.Reshaped({-1}), Symbol::Zeros(node, {ElementCount(padded), rows.size(1)}), rows});
  padded.insert(padded.begin(), {x.size(0), -1});
  Symbol y = sums.Transposed({1, 0}).Reshaped(padded);
  for (size_t i = 0; i < count; ++i)
    y = y.Sliced(static_cast<int32_t>(2 + i), pads[i], pads[i] + image[i]);
  return y.result();
}

constexpr auto kSamplingOperators = std::to_array<Operator>({
    {"Col2Im", ImportCol2Im},
    {"DeformConv", ImportDeformConv, Variable::kAllButSecond},
    {"GridSample", ImportGridSample, Variable::kAll},
    {"RoiAlign", ImportRoiAlign, Variable::kAll},
});

}  // namespace

std::span<const Operator> SamplingOperators() { return kSamplingOperators; }

}  // namespace tare::importing::from_onnx
