#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "sdk/arith/sampling.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/kernels/strided_copy.h"

namespace tare::runtime::kernels {
namespace {

// Copies entries that are chosen along each axis on its own.
class GatherStep : public Step {
 public:
  using Step::Step;

  Result<size_t> Reshape() override {
    size_t stride = length_ = input().element_bytes();
    offset_ = 0;
    for (outer_axes_ = output().sizes.size(); outer_axes_ > 0; --outer_axes_) {
      const size_t axis = outer_axes_ - 1;
      const Sources all = SourcesFrom(axis, 0);
      if (to(axis) > 1 && (length_ != stride || all.step != 1 || all.count != to(axis))) break;
      offset_ += static_cast<size_t>(all.first) * stride;
      length_ *= output().sizes[axis];
      stride *= input().sizes[axis];
    }
    return size_t{0};
  }

  Status Run() override {
    if (outer_axes_ == 0) {
      std::memcpy(output().data, input().data + offset_, length_);
    } else {
      Copy(0, input().bytes(), output().data);
    }
    return {};
  }

 protected:
  // The entries of the input for `count` positions in a row.
  struct Sources {
    int64_t first = 0;
    int64_t step = 1;
    int64_t count = 1;
  };

  int64_t from(size_t axis) const { return static_cast<int64_t>(input().sizes[axis]); }
  int64_t to(size_t axis) const { return static_cast<int64_t>(output().sizes[axis]); }

 private:
  virtual Sources SourcesFrom(size_t axis, int64_t position) const = 0;

  std::byte* Repeat(const std::byte* piece, size_t times, std::byte* next) const {
    const size_t bytes = length_ * times;
    std::memcpy(next, piece, length_);
    for (size_t done = length_; done < bytes; done *= 2) {
      std::memcpy(next + done, next, std::min(done, bytes - done));
    }
    return next + bytes;
  }

  // Returns the end of what it wrote.
  std::byte* Copy(size_t axis, std::span<const std::byte> block, std::byte* next) const {
    const size_t stride = block.size() / input().sizes[axis];
    const bool is_last = axis + 1 == outer_axes_;
    if (is_last && from(axis) == 1) return Repeat(&block[offset_], output().sizes[axis], next);
    for (int64_t position = 0; position < to(axis);) {
      const auto [first, step, count] = SourcesFrom(axis, position);
      position += count;
      if (is_last) {
        CopyStrided(&block[first * stride + offset_],
                    static_cast<ptrdiff_t>(step * static_cast<int64_t>(stride)), next, length_,
                    length_, count);
        next += count * length_;
        continue;
      }
      for (int64_t i = 0; i < count; ++i)
        next = Copy(axis + 1, block.subspan((first + i * step) * stride, stride), next);
    }
    return next;
  }

  // The axes after these give one piece of memory: so many bytes, at this offset.
  size_t outer_axes_ = 0;
  size_t length_ = 0;
  size_t offset_ = 0;
};

class SliceStep : public GatherStep {
 public:
  SliceStep(Wiring wiring, const schema::Slice& op) : GatherStep(std::move(wiring)), op_(op) {}

 private:
  Sources SourcesFrom(size_t axis, int64_t position) const override {
    const SliceAxis along = format::AxisOf(*op_.axes()->Get(axis));
    const int64_t count = to(axis) - position;
    return {along.First(from(axis)) + position * along.step, count > 1 ? along.step : 1, count};
  }

  const schema::Slice& op_;
};

class PadStep : public GatherStep {
 public:
  PadStep(Wiring wiring, const schema::Pad& op) : GatherStep(std::move(wiring)), op_(op) {}

 private:
  Sources SourcesFrom(size_t axis, int64_t position) const override {
    const int64_t inside = position - op_.before()->Get(axis);
    if (inside >= 0 && inside < from(axis))
      return {inside, 1, std::min(from(axis) - inside, to(axis) - position)};
    return {PadSource(static_cast<PadMode>(op_.mode()), inside, from(axis))};
  }

  const schema::Pad& op_;
};

class NearestStep : public GatherStep {
 public:
  NearestStep(Wiring wiring, const schema::ResizeNearest& op)
      : GatherStep(std::move(wiring)), op_(op) {}

 private:
  Sources SourcesFrom(size_t axis, int64_t position) const override {
    if (axis == 0 || axis == 3) return {position, 1, to(axis) - position};
    return {format::AxisOf(axis == 1 ? op_.sampling()->rows() : op_.sampling()->columns())
                .Around(position, from(axis), to(axis))
                .Nearest(static_cast<NearestRule>(op_.rule()))};
  }

  const schema::ResizeNearest& op_;
};

}  // namespace

StepOr MakeStep(const schema::Slice& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<SliceStep>(std::move(wiring), op);
}

StepOr MakeStep(const schema::Pad& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<PadStep>(std::move(wiring), op);
}

StepOr MakeStep(const schema::ResizeNearest& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<NearestStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
