#include "calib/data/images/image_dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "calib/data/images/decode.h"
#include "calib/data/images/image_input.h"
#include "sdk/image/preprocess.h"

namespace tare {
namespace {

class ImageDataset final : public Dataset {
 public:
  ImageDataset(FileList list, DataLayout layout, const Preprocessing& preprocessing,
               const ImageSize& size, int threads)
      : list_(std::move(list)),
        layout_(std::move(layout)),
        preprocessing_(preprocessing),
        size_(size),
        threads_(threads) {}

  const DataLayout& layout() const override { return layout_; }

  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    const size_t size = static_cast<size_t>(size_.width) * size_.height * size_.channels;
    std::vector<Array> inputs;
    Array& array = inputs.emplace_back(
        Array{layout_.sample_shapes[0], std::vector<float>(indices.size() * size)});
    array.shape.insert(array.shape.begin(), std::ssize(indices));

    std::vector<Status> statuses(indices.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
      for (size_t i = next++; i < indices.size(); i = next++) {
        statuses[i] = ReadImage(indices[i], std::span(array.values).subspan(i * size, size));
      }
    };
    std::vector<std::future<void>> helpers;
    for (int64_t i = 1; i < std::min<int64_t>(threads_, std::ssize(indices)); ++i) {
      helpers.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& helper : helpers) helper.get();

    for (size_t i = 0; i < indices.size(); ++i) {
      if (!statuses[i].ok()) return At(list_.PathOf(indices[i]).string(), statuses[i]);
    }
    return inputs;
  }

  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<int64_t> labels;
    if (!layout_.has_labels) return labels;
    for (const int64_t index : indices) labels.push_back(list_.labels[index]);
    return labels;
  }

  std::string PlaceOfLabel(int64_t sample) const override { return list_.PlaceOfLabel(sample); }

  std::string SourceOf(int64_t sample) const override { return list_.files[sample]; }

 private:
  Status ReadImage(int64_t sample, std::span<float> values) const {
    TARE_ASSIGN_OR_RETURN(const Picture picture, DecodeImage(list_.PathOf(sample)));
    return PreprocessImage(picture.view(), preprocessing_, size_, values);
  }

  FileList list_;
  DataLayout layout_;
  Preprocessing preprocessing_;
  ImageSize size_;
  int threads_;
};

Result<int64_t> SizeOf(const Dim& side, const DataInput& input, int64_t resize) {
  if (side.is_static()) return side.factor();
  if (resize > 0) return resize;
  return UnknownImageSize(input, side);
}

}  // namespace

Result<std::unique_ptr<Dataset>> MakeImageDataset(FileList list, std::span<const DataInput> inputs,
                                                  int threads) {
  if (inputs.size() != 1) {
    return InvalidArgument(fmt::format(
        "images feed one input, but the model has {}; give a .npz file with an array for each",
        inputs.size()));
  }
  const DataInput& input = inputs[0];
  TARE_ASSIGN_OR_RETURN(const ImageInput image, AsImageInput(input));
  if (!input.preprocessing) {
    return InvalidArgument(
        "images need the preprocessing that the model was trained with; state it with "
        "--preprocess imagenet|yolo|unit|raw, or with --resize, --fit, --mean and --std");
  }
  Preprocessing preprocessing = *input.preprocessing;
  preprocessing.channels_first = image.channels_first;
  TARE_ASSIGN_OR_RETURN(const int64_t height, SizeOf(image.height, input, preprocessing.resize));
  TARE_ASSIGN_OR_RETURN(const int64_t width, SizeOf(image.width, input, preprocessing.resize));
  if (ElementCount(Shape{height, width}).factor() > kMaxPixels) {
    return Unsupported(fmt::format("input '{}': {}x{} pixels exceed the limit of {}", input.name,
                                   width, height, kMaxPixels));
  }

  std::vector<int64_t> shape = {height, width};
  shape.insert(image.channels_first ? shape.begin() : shape.end(), image.channels);
  const bool has_batch_axis = input.shape.size() == 4;
  if (has_batch_axis) shape.insert(shape.begin(), 1);
  DataLayout layout{.samples = std::ssize(list.files),
                    .has_labels = !list.labels.empty(),
                    .label_problem = list.label_problem,
                    .class_names = list.class_names,
                    .whole_inputs = !has_batch_axis,
                    .sample_shapes = {shape},
                    .notes = list.notes};
  const ImageSize size{static_cast<int32_t>(width), static_cast<int32_t>(height), image.channels};
  return std::make_unique<ImageDataset>(std::move(list), std::move(layout), preprocessing, size,
                                        threads);
}

}  // namespace tare
