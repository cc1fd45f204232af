#include "calib/data/training/variation.h"

#include <ATen/Parallel.h>
#include <ATen/ops/affine_grid_generator.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/grid_sampler.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include <cmath>
#include <vector>

#include "calib/data/images/image_input.h"
#include "calib/data/training/random.h"

namespace tare::feed {
namespace {

// Of a picture.
constexpr int64_t kLeastSide = 8;

double DrawBetween(double low, double high, std::mt19937_64& random) {
  constexpr int64_t kSides = 1 << 24;
  return low + (high - low) * static_cast<double>(DrawBelow(kSides, random)) / kSides;
}

bool Happens(double chance, std::mt19937_64& random) { return DrawBetween(0, 1, random) < chance; }

// Pictures are [channels, height, width]. One channel may be a spectrogram or a line of text, whose
// axes must not be mirrored, turned or stretched.
at::Tensor Moved(const at::Tensor& picture, bool is_color, double strength,
                 std::mt19937_64& random) {
  const auto around_zero = [&](double most) { return strength * DrawBetween(-most, most, random); };
  const double zoom = is_color ? std::exp(around_zero(0.4)) : 1;
  const double stretch = is_color ? std::exp(around_zero(0.15)) : 1;
  const double angle = is_color ? around_zero(0.25) : 0;
  const double mirror = is_color && Happens(0.5, random) ? -1 : 1;
  const double shape = static_cast<double>(picture.size(1)) / static_cast<double>(picture.size(2));
  const double cos = zoom * std::cos(angle);
  const double sin = zoom * std::sin(angle);
  const std::vector matrix{mirror * cos * stretch, -sin * shape,  around_zero(0.25),
                           mirror * sin / shape,   cos / stretch, around_zero(0.25)};
  const at::Tensor batch = picture.unsqueeze(0);
  const at::Tensor places = at::affine_grid_generator(
      at::tensor(matrix).to(at::kFloat).view({1, 2, 3}), batch.sizes(), /*align_corners=*/false);
  constexpr int64_t kBilinear = 0;
  constexpr int64_t kReflection = 2;
  return at::grid_sampler(batch, places, kBilinear, kReflection, /*align_corners=*/false)[0];
}

at::Tensor Recolored(const at::Tensor& picture, double strength, double span,
                     std::mt19937_64& random) {
  const auto around_zero = [&](double most) { return strength * DrawBetween(-most, most, random); };
  const int64_t channels = picture.size(0);
  const double contrast = std::exp(around_zero(0.4));
  const double saturation = std::exp(around_zero(0.6));
  const double brightness = around_zero(0.15);
  std::vector<double> matrix;
  std::vector<double> offsets;
  for (int64_t to = 0; to < channels; ++to) {
    const double gain = contrast * std::exp(around_zero(0.1));
    for (int64_t from = 0; from < channels; ++from)
      matrix.push_back(gain * ((from == to ? saturation : 0) + (1 - saturation) / channels));
    offsets.push_back(span * (brightness + around_zero(0.04)));
  }
  const at::Tensor pixels = picture.flatten(1);
  const at::Tensor mixing = at::tensor(matrix).to(at::kFloat).view({channels, channels});
  const at::Tensor gray = pixels.mean().expand({channels, 1});
  return gray.add(at::tensor(offsets).to(at::kFloat).unsqueeze(1))
      .sub(mixing.mm(gray))
      .addmm(mixing, pixels)
      .view(picture.sizes());
}

// A rectangle of one picture covers part of the other.
void Paste(const at::Tensor& from, const at::Tensor& into, std::mt19937_64& random) {
  at::Tensor source = from;
  at::Tensor target = into;
  for (const int64_t axis : {1, 2}) {
    const int64_t side = into.size(axis);
    const int64_t length = side / 4 + DrawBelow(side / 2, random);
    source = source.narrow(axis, DrawBelow(side - length + 1, random), length);
    target = target.narrow(axis, DrawBelow(side - length + 1, random), length);
  }
  target.copy_(source);
}

void AddNoise(const at::Tensor& sample, double most, std::mt19937_64& random) {
  const at::Tensor bytes = at::empty({(sample.numel() + 7) / 8}, at::kLong);
  for (int64_t& word : std::span(bytes.data_ptr<int64_t>(), bytes.numel()))
    word = static_cast<int64_t>(random());
  sample.add_(bytes.view(at::kChar).narrow(0, 0, sample.numel()).view(sample.sizes()), most / 128);
}

}  // namespace

std::optional<Variation> Variation::For(std::span<const DataInput> inputs) {
  // Several inputs may have to agree, as a mask does with its tokens.
  if (inputs.size() != 1 || inputs[0].is_mask) return std::nullopt;
  const DataInput& input = inputs[0];
  const bool holds_pixels =
      input.lowest == 0 && input.highest == UINT8_MAX && input.index_limit == 0;
  const Result<ImageInput> image = AsImageInput(input);
  if (!image.ok() || std::min(image->height.factor(), image->width.factor()) < kLeastSide)
    return input.integers ? std::nullopt : std::optional(Variation(Kind::kOther, false));
  if (input.integers && !holds_pixels) return std::nullopt;
  return Variation(image->channels == 3 ? Kind::kColor : Kind::kGray, image->channels_first);
}

at::Tensor Variation::Apply(const at::Tensor& samples, std::mt19937_64& random) const {
  if (!samples.is_floating_point())
    return Apply(samples.to(at::kFloat), random).round().to(samples.scalar_type());
  // Where sizes vary, some batches may be too small to be moved about.
  const int64_t height_axis = channels_first_ ? -2 : -3;
  const bool is_picture =
      kind_ != Kind::kOther &&
      std::min(samples.size(height_axis), samples.size(height_axis + 1)) >= kLeastSide;
  at::Tensor given = is_picture ? samples.flatten(0, -4) : samples;
  if (is_picture && !channels_first_) given = given.permute({0, 3, 1, 2});
  const auto [lowest, highest] = samples.aminmax();
  const auto span = highest.sub(lowest).item<double>();
  const int64_t count = given.size(0);
  const at::Tensor varied = given.clone();
  const auto vary = [&](int64_t i, std::mt19937_64 own) {
    const double strength = DrawBetween(0, 0.9, own);
    const at::Tensor other = given[(i + 1) % count];
    at::Tensor sample = varied[i];
    if (Happens(is_picture ? 0.15 : 0.7, own)) sample.lerp_(other, DrawBetween(0, 0.5, own));
    if (!is_picture) return;
    if (Happens(0.25, own)) Paste(other, sample, own);
    sample = Moved(sample.contiguous(), kind_ == Kind::kColor, strength, own);
    if (kind_ == Kind::kColor) sample = Recolored(sample, strength, span, own);
    if (Happens(0.2, own)) AddNoise(sample, 0.05 * strength * span, own);
    varied[i].copy_(sample.clamp_(lowest.item(), highest.item()));
  };
  const uint64_t seed = random();
  at::parallel_for(0, count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) vary(i, std::mt19937_64(seed + i));
  });
  return (is_picture && !channels_first_ ? varied.permute({0, 2, 3, 1}) : varied)
      .reshape(samples.sizes())
      .contiguous();
}

}  // namespace tare::feed
