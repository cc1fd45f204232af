#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// A key that orders as the number does, with NaN above all.
template <typename T>
int64_t KeyOf(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return INT64_MAX;
    const int64_t magnitude = std::bit_cast<int32_t>(std::abs(number));
    return std::signbit(number) ? -magnitude : magnitude;
  } else {
    return number;
  }
}

class TopKStep : public Step {
 public:
  TopKStep(Wiring wiring, const schema::TopK& op)
      : Step(std::move(wiring)), axis_(op.axis()), largest_(op.largest()) {}

  Result<size_t> Reshape() override {
    const uint64_t bytes = uint64_t{input().sizes[axis_]} * sizeof(Entry);
    return static_cast<size_t>(std::min<uint64_t>(bytes, SIZE_MAX));
  }

  Status Bind(std::byte* scratch) override {
    entries_ = {reinterpret_cast<Entry*>(scratch), input().sizes[axis_]};
    return {};
  }

  Status Run() override {
    const size_t taken = output().sizes[axis_];
    const size_t stride = Product(std::span(input().sizes).subspan(axis_ + 1));
    const size_t lines = output().count() / taken;
    for (size_t line = 0; line < lines; ++line) {
      const size_t from = line / stride * stride * entries_.size() + line % stride;
      const size_t to = line / stride * stride * taken + line % stride;
      VisitStorage(input().type, [&]<typename T>(T /*zero*/) {
        for (size_t i = 0; i < entries_.size(); ++i) {
          const int64_t key = KeyOf(input().as<T>()[from + i * stride]);
          entries_[i] = {largest_ ? ~key : key, i};
        }
      });
      std::ranges::partial_sort(entries_, entries_.begin() + static_cast<ptrdiff_t>(taken));
      for (size_t i = 0; i < taken; ++i) {
        const size_t position = entries_[i].second;
        std::copy_n(input().element(from + position * stride), input().element_bytes(),
                    output().element(to + i * stride));
        second_output().as<int64_t>()[to + i * stride] = static_cast<int64_t>(position);
      }
    }
    return {};
  }

 private:
  // A key and a position. The lowest comes first.
  using Entry = std::pair<int64_t, size_t>;

  size_t axis_;
  bool largest_;
  std::span<Entry> entries_;
};

}  // namespace

StepOr MakeStep(const schema::TopK& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<TopKStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
