#ifndef TARE_SDK_RUNTIME_STEP_H_
#define TARE_SDK_RUNTIME_STEP_H_

#include <pthreadpool.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sdk/base/errors.h"
#include "sdk/format/reader.h"
#include "sdk/runtime/activation.h"

namespace tare::runtime {

using format::Layer;
using format::Product;
using format::Sizes;

// An activation as it is now: a context changes its sizes and its place when it
// is resized.
struct Operand {
  // Quantized values of up to 8 bits are int8, and wider ones int16.
  ElementType type = ElementType::kInt8;
  Sizes sizes;
  // Of quantized values.
  AffineParams grid;
  std::byte* data = nullptr;

  size_t count() const { return Product(sizes); }
  bool is_float() const { return type == ElementType::kFloat32; }
  size_t element_bytes() const { return BytesOf(type); }
  std::span<std::byte> bytes() const { return {data, count() * element_bytes()}; }
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
  int8_t* codes() const { return as<int8_t>(); }
  float* floats() const { return as<float>(); }
  std::byte* element(size_t index) const { return data + index * element_bytes(); }
};

// A layer's part of the key-value cache. A resize may move it.
struct CacheSlot {
  std::byte* data = nullptr;
  // Those of earlier runs.
  size_t tokens = 0;
};

// What a step works on. Weights, biases and tables are not among the inputs.
struct Wiring {
  std::vector<const Operand*> inputs;
  const Operand* output = nullptr;
  // What it points to is null for one thread. A run may lack the pool that Reshape had.
  const pthreadpool_t* pool = nullptr;
  std::vector<const Operand*> more_outputs;
  const CacheSlot* cache = nullptr;
};

// One kernel call, XNNPACK's or the SDK's. After each change of shapes the
// context calls Reshape, places the tensors, and calls Bind.
class Step {
 public:
  explicit Step(Wiring wiring) : wiring_(std::move(wiring)) {}
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  // Returns the bytes of scratch memory that the step needs while it runs.
  virtual Result<size_t> Reshape() { return size_t{0}; }
  virtual Status Bind(std::byte* /*scratch*/) { return {}; }
  // Allocates nothing, unless it fails.
  virtual Status Run() = 0;
  // Also applies `activation` to the output.
  virtual Status RunFused(const Activation& activation) {
    TARE_RETURN_IF_ERROR(Run());
    ForEachTileOfRows(
        [&](size_t first, size_t count) { activation.Apply(output().data, first, count); });
    return {};
  }
  // Of an operator whose output's size depends on the data: the size that the last Run found. The
  // output has the bound's sizes while it runs, and is written without gaps.
  virtual size_t count() const { return 0; }

 protected:
  const std::vector<const Operand*>& inputs() const { return wiring_.inputs; }
  const Operand& input(size_t i = 0) const { return *wiring_.inputs[i]; }
  const Operand& output() const { return *wiring_.output; }
  const Operand& second_output() const { return *wiring_.more_outputs[0]; }
  // Null unless the layer has one.
  const CacheSlot* cache() const { return wiring_.cache; }
  pthreadpool_t pool() const { return *wiring_.pool; }
  size_t threads() const { return pthreadpool_get_threads_count(pool()); }

  // Calls body(first, count) on the pool, for tiles that cover [0, range).
  template <typename Body>
  void ParallelFor(size_t range, size_t tile, Body body) const {
    pthreadpool_parallelize_1d_tile_1d(
        pool(),
        [](void* erased, size_t first, size_t count) {
          (*static_cast<Body*>(erased))(first, count);
        },
        &body, range, tile, /*flags=*/0);
  }

  // The same, for tiles of the output's elements that are whole rows.
  template <typename Body>
  void ForEachTileOfRows(Body body) const {
    constexpr size_t kTileBytes = 16384;
    const size_t length = output().sizes.empty() ? 1 : output().sizes.back();
    ParallelFor(output().count(), (kTileBytes / output().element_bytes() / length + 1) * length,
                body);
  }

  // Calls body(task, thread) on the pool. No two calls at a time have the same thread, which is
  // below what threads() was in Reshape.
  template <typename Body>
  void ForEachTask(size_t tasks, Body body) const {
    pthreadpool_parallelize_1d_with_thread(
        pool(),
        [](void* erased, size_t thread, size_t task) {
          (*static_cast<Body*>(erased))(task, thread);
        },
        &body, tasks, /*flags=*/0);
  }

 private:
  Wiring wiring_;
};

// A step that works in blocks, and applies an activation to each while it is in the cache.
class BlockStep : public Step {
 public:
  using Step::Step;

  Status Run() final { return RunWith(nullptr); }
  Status RunFused(const Activation& activation) final { return RunWith(&activation); }

 private:
  virtual Status RunWith(const Activation* activation) = 0;
};

using StepOr = Result<std::unique_ptr<Step>>;
using MakeStepFunction = StepOr (*)(const Layer& layer, Wiring wiring);

// For a number of bytes that may not fit size_t.
inline Result<size_t> CheckedBytes(double bytes) {
  if (bytes > static_cast<double>(PTRDIFF_MAX / 2))
    return Status(StatusCode::kOutOfMemory, "out of memory");
  return static_cast<size_t>(bytes);
}

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_STEP_H_
