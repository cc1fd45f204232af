#include <flatbuffers/flexbuffers.h>

#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

// Corners, from offsets to anchors. Both are a centre's y and x, a height and a width.
Symbol DecodeBoxes(const TfliteNode& node, const flexbuffers::Map& options) {
  const auto decode = [&](int64_t axis, const char* centre_scale, const char* size_scale) {
    const Symbol anchor = node.In(2).Entry(-1, axis + 2);
    const Symbol centre = (node.In(0).Entry(-1, axis) / options[centre_scale].AsFloat() * anchor) +
                          node.In(2).Entry(-1, axis);
    const Symbol half =
        (node.In(0).Entry(-1, axis + 2) / options[size_scale].AsFloat()).Map(Function::kExp) *
        (anchor * 0.5);
    return std::pair(centre - half, centre + half);
  };
  const auto [top, bottom] = decode(0, "y_scale", "h_scale");
  const auto [left, right] = decode(1, "x_scale", "w_scale");
  return Stacked({top, left, bottom, right}, -1);
}

// Inputs: offsets [1, N, 4], scores [1, N, classes] and anchors [N, 4]. Outputs: the best boxes,
// their classes and their scores, all followed by zeros; and how many there are.
Result<Tensor> ImportDetectionPostProcess(const TfliteNode& source) {
  const auto* bytes = source.op->custom_options();
  if (bytes == nullptr || !flexbuffers::VerifyBuffer(bytes->data(), bytes->size()))
    return InvalidModel("its options are damaged");
  const flexbuffers::Map options = flexbuffers::GetRoot(bytes->data(), bytes->size()).AsMap();
  const int32_t most = options["max_detections"].AsInt32();
  const int32_t classes = options["num_classes"].AsInt32();
  const bool by_class = options["use_regular_nms"].AsBool();
  if (most < 1 || classes < 1) return InvalidModel("it selects nothing");
  if (options["max_classes_per_detection"].AsInt32() != 1)
    return Unsupported("its max_classes_per_detection must be 1");
  TfliteNode node = source;
  node.stays_float = true;
  const Symbol boxes = DecodeBoxes(node, options).Reshaped({1, -1, 4});
  // Any column before the classes is the background.
  const Symbol all =
      node.In(1).Sliced(-1, -int64_t{classes}).Reshaped({1, -1, classes}).Moved(2, 1);
  const Symbol scores = by_class ? all : all.Reduced(Statistic::kMax, {1});
  const flexbuffers::Reference per_class = options["detections_per_class"];
  const int32_t each = !by_class ? most : (per_class.IsNull() ? 100 : per_class.AsInt32());
  // Here a score that equals the threshold counts.
  const NonMaxSuppression suppression{
      each, options["nms_iou_threshold"].AsFloat(),
      std::nextafter(options["nms_score_threshold"].AsFloat(), -INFINITY)};
  const Symbol kept = Layer(suppression, {boxes, scores});
  const Symbol anchors = kept.Entry(1, 2);
  const Symbol labels = by_class
                            ? kept.Entry(1, 1)
                            : Layer(Gather{}, {anchors, Layer(ArgMax{1}, {all}).Reshaped({-1})});
  const Symbol own =
      Layer(Gather{}, {(kept.Entry(1, 1) * scores.size(2)) + anchors, scores.Reshaped({-1})});

  // Blanks after them give the outputs a fixed size.
  const Symbol blanks = Symbol::Zeros(node, {most});
  TARE_ASSIGN_OR_RETURN(const Tensor ranked,
                        Joined({own, blanks + std::numeric_limits<float>::lowest()}, 0).result());
  TARE_ASSIGN_OR_RETURN(const std::vector<Tensor> best,
                        node.EmitAll(TopK{0, most, true}, {ranked}));
  const auto pick = [&](const Symbol& found, const Symbol& rest) {
    return Layer(Gather{}, {{node, best[1]}, Joined({found, rest}, 0)}).Unsqueezed({0});
  };
  return node.Share(ResultsOf(
      {pick(Layer(Gather{}, {anchors, boxes.Entry(0, 0)}), Symbol::Zeros(node, {most, 4})),
       pick(labels.Floats(), blanks), pick(own, blanks),
       Min(Layer(AxisSize{}, {kept}), most).Floats().Reshaped({1})}));
}

constexpr auto kDetectionOperators = std::to_array<Operator>({
    {Code::CUSTOM, ImportDetectionPostProcess, 3, Variable::kFirstTwo, /*splits=*/true,
     "TFLite_Detection_PostProcess"},
});

}  // namespace

std::span<const Operator> DetectionOperators() { return kDetectionOperators; }

}  // namespace tare::importing::from_tflite
