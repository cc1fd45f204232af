#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "sdk/arith/box.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

class SuppressionStep : public Step {
 public:
  SuppressionStep(Wiring wiring, const schema::NonMaxSuppression& op)
      : Step(std::move(wiring)), op_(op) {}

  // A tensor of boxes takes more, so this cannot overflow.
  Result<size_t> Reshape() override { return input(0).sizes[1] * sizeof(uint32_t); }

  Status Bind(std::byte* scratch) override {
    candidates_ = reinterpret_cast<uint32_t*>(scratch);
    return {};
  }

  Status Run() override {
    const Sizes& sizes = input(1).sizes;
    const size_t boxes = sizes[2];
    auto* row = output().as<int64_t>();
    for (size_t image = 0; image < sizes[0]; ++image) {
      for (size_t label = 0; label < sizes[1]; ++label) {
        const std::span scores(input(1).floats() + (image * sizes[1] + label) * boxes, boxes);
        for (const uint32_t box : Keep(input(0).floats() + image * boxes * 4, scores)) {
          for (const size_t number : {image, label, size_t{box}})
            *row++ = static_cast<int64_t>(number);
        }
      }
    }
    count_ = (row - output().as<int64_t>()) / 3;
    return {};
  }

  size_t count() const override { return count_; }

 private:
  // The candidates are a heap, since most are never reached. Those that are kept collect behind it.
  std::span<const uint32_t> Keep(const float* boxes, std::span<const float> scores) const {
    const float score_threshold = op_.score_threshold();
    const float iou_threshold = op_.iou_threshold();
    const bool centered = op_.centered();
    uint32_t* end = candidates_;
    for (uint32_t i = 0; i < scores.size(); ++i) {
      if (scores[i] > score_threshold) *end++ = i;
    }
    const auto comes_later = [&](uint32_t a, uint32_t b) {
      return scores[a] != scores[b] ? scores[a] < scores[b] : a > b;
    };
    const auto box_of = [&](size_t i) { return Box::Of(boxes + 4 * i, centered); };
    std::make_heap(candidates_, end, comes_later);
    uint32_t* kept = end;
    for (uint32_t* heap_end = end; heap_end != candidates_ && end - kept < op_.most_per_class();) {
      std::pop_heap(candidates_, heap_end--, comes_later);
      const Box next = box_of(*heap_end);
      const auto hides_it = [&](uint32_t other) {
        return Overlap(box_of(other), next, iou_threshold);
      };
      if (std::none_of(kept, end, hides_it)) *--kept = *heap_end;
    }
    std::reverse(kept, end);
    return {kept, end};
  }

  const schema::NonMaxSuppression& op_;
  uint32_t* candidates_ = nullptr;
  size_t count_ = 0;
};

}  // namespace

StepOr MakeStep(const schema::NonMaxSuppression& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<SuppressionStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
