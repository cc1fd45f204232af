#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "sdk/arith/sampling.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// Copies entries that are chosen along each axis on its own.
class GatherStep : public Step {
 public:
  using Step::Step;

  Result<size_t> Reshape() override {
    last_ = output().sizes.size() - 1;
    while (last_ > 0 && IsRun(last_) && from(last_) == to(last_)) --last_;
    return size_t{0};
  }

  Status Run() override {
    Copy(0, input().bytes(), output().data);
    return {};
  }

 protected:
  int64_t from(size_t axis) const { return static_cast<int64_t>(input().sizes[axis]); }
  int64_t to(size_t axis) const { return static_cast<int64_t>(output().sizes[axis]); }

 private:
  virtual int64_t Source(size_t axis, int64_t position) const = 0;
  // Whether each source is one past the one before.
  virtual bool IsRun(size_t axis) const = 0;

  static std::byte* Repeat(std::span<const std::byte> block, size_t times, std::byte* next) {
    const size_t bytes = block.size() * times;
    std::memcpy(next, block.data(), block.size());
    for (size_t done = block.size(); done < bytes; done *= 2) {
      std::memcpy(next + done, next, std::min(done, bytes - done));
    }
    return next + bytes;
  }

  // Returns the end of what it wrote.
  std::byte* Copy(size_t axis, std::span<const std::byte> block, std::byte* next) const {
    const size_t stride = block.size() / input().sizes[axis];
    if (axis == last_ && from(axis) == 1) return Repeat(block, output().sizes[axis], next);
    const size_t together = axis == last_ && IsRun(axis) ? output().sizes[axis] : 1;
    for (int64_t i = 0; i < to(axis); i += static_cast<int64_t>(together)) {
      const auto part = block.subspan(Source(axis, i) * stride, together * stride);
      if (axis < last_) {
        next = Copy(axis + 1, part, next);
      } else {
        std::memcpy(next, part.data(), part.size());
        next += part.size();
      }
    }
    return next;
  }

  // The axes after this one are copied whole.
  size_t last_ = 0;
};

class SliceStep : public GatherStep {
 public:
  SliceStep(Wiring wiring, const schema::Slice& op) : GatherStep(std::move(wiring)), op_(op) {}

 private:
  SliceAxis Along(size_t axis) const { return format::AxisOf(*op_.axes()->Get(axis)); }
  int64_t Source(size_t axis, int64_t position) const override {
    return Along(axis).First(from(axis)) + position * Along(axis).step;
  }
  bool IsRun(size_t axis) const override { return Along(axis).step == 1; }

  const schema::Slice& op_;
};

class PadStep : public GatherStep {
 public:
  PadStep(Wiring wiring, const schema::Pad& op) : GatherStep(std::move(wiring)), op_(op) {}

 private:
  int64_t Source(size_t axis, int64_t position) const override {
    return PadSource(static_cast<PadMode>(op_.mode()), position - op_.before()->Get(axis),
                     from(axis));
  }
  bool IsRun(size_t axis) const override { return from(axis) == to(axis); }

  const schema::Pad& op_;
};

class NearestStep : public GatherStep {
 public:
  NearestStep(Wiring wiring, const schema::ResizeNearest& op)
      : GatherStep(std::move(wiring)), op_(op) {}

 private:
  int64_t Source(size_t axis, int64_t position) const override {
    if (IsRun(axis)) return position;
    return format::AxisOf(axis == 1 ? op_.sampling()->rows() : op_.sampling()->columns())
        .Around(position, from(axis), to(axis))
        .Nearest(static_cast<NearestRule>(op_.rule()));
  }
  bool IsRun(size_t axis) const override { return axis == 0 || axis == 3; }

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
