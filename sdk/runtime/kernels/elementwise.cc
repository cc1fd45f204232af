#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sdk/arith/function.h"
#include "sdk/runtime/kernels/block.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/xnnpack/library.h"

namespace tare::runtime::kernels {
namespace {

constexpr size_t kTile = 32768;

class LookupStep : public Step {
 public:
  // `results` is for the codes from -128 up.
  LookupStep(Wiring wiring, std::span<const int8_t> results) : Step(std::move(wiring)) {
    // The kernel indexes by the code's bits, where 0 comes first.
    std::ranges::rotate_copy(results, results.begin() + 128, table_.begin());
  }

  Status Run() override {
    ParallelFor(output().count(), kTile, [this](size_t first, size_t count) {
      kernel_(count, input().as<uint8_t>() + first, output().as<uint8_t>() + first, table_.data());
    });
    return {};
  }

 private:
  xnnpack::LookupKernel kernel_ = xnnpack::GetLookupKernel();
  // The vector kernels load it with aligned instructions.
  alignas(64) std::array<uint8_t, 256> table_{};
};

// A table's function, in float. Each term is rounded to float, as in the simulator.
class ExpressionStep : public Step {
 public:
  ExpressionStep(Wiring wiring, const schema::Lookup& op)
      : Step(std::move(wiring)),
        terms_(*op.expression()),
        threads_(pthreadpool_get_threads_count(pool())),
        results_(threads_ * terms_.size()) {}

  Status Run() override {
    const size_t count = output().count();
    const size_t share = (count + threads_ - 1) / threads_;
    ParallelFor(count, share, [&](size_t first, size_t length) {
      Block* results = &results_[first / share * terms_.size()];
      for (size_t at = first; at < first + length; at += kBlock) {
        Evaluate(at, std::min(kBlock, first + length - at), results);
      }
    });
    return {};
  }

 private:
  void Evaluate(size_t first, size_t count, Block* results) const {
    for (uint32_t t = 0; t < terms_.size(); ++t) {
      const schema::Term& term = *terms_.Get(t);
      const auto function = static_cast<Function>(term.function());
      Block& result = results[t];
      if (function == Function::kInput) {
        std::copy_n(input().floats() + first, count, result.begin());
      } else if (function == Function::kConstant) {
        result.fill(term.constant());
      } else {
        result = results[term.a()];
        Apply(function, result, results[term.b()], count);
      }
    }
    Block& last = results[terms_.size() - 1];
    // This drops the sign of a zero, on which minimums differ between CPUs.
    for (float& y : last) y += 0.0f;
    std::copy_n(last.begin(), count, output().floats() + first);
  }

  const flatbuffers::Vector<const schema::Term*>& terms_;
  size_t threads_;
  // One block for each thread and term.
  std::vector<Block> results_;
};

template <typename From, typename To, typename Map>
class MapStep : public Step {
 public:
  MapStep(Wiring wiring, Map map) : Step(std::move(wiring)), map_(map) {}

  Status Run() override {
    ParallelFor(output().count(), kTile, [this](size_t first, size_t count) {
      const From* from = input().template as<From>() + first;
      std::transform(from, from + count, output().template as<To>() + first, map_);
    });
    return {};
  }

 private:
  Map map_;
};

template <typename From, typename To, typename Map>
StepOr MakeMapStep(Wiring wiring, Map map) {
  return std::make_unique<MapStep<From, To, Map>>(std::move(wiring), map);
}

}  // namespace

StepOr MakeStep(const schema::Convert& /*op*/, const Layer& layer, Wiring wiring) {
  if (layer.is_float()) {
    return MakeMapStep<int8_t, float>(std::move(wiring), [grid = layer.input_grid()](int8_t code) {
      return Dequantize(code, grid);
    });
  }
  // Not XNNPACK's, where NaN gives another code on ARMv8.
  return MakeMapStep<float, int8_t>(std::move(wiring), [grid = layer.output_grid()](float x) {
    return static_cast<int8_t>(Quantize(x, grid));
  });
}

StepOr MakeStep(const schema::Lookup& op, const Layer& layer, Wiring wiring) {
  if (layer.is_float()) return std::make_unique<ExpressionStep>(std::move(wiring), op);
  return std::make_unique<LookupStep>(std::move(wiring), layer.constant<int8_t>(Layer::kTable));
}

StepOr MakeClampStep(const AffineParams& grid, Wiring wiring) {
  std::array<int8_t, 256> results{};
  for (int32_t code = INT8_MIN; code <= INT8_MAX; ++code) {
    results[code - INT8_MIN] = static_cast<int8_t>(std::clamp(code, grid.min, grid.max));
  }
  return std::make_unique<LookupStep>(std::move(wiring), results);
}

StepOr MakeClampStep(const Bounds& bounds, Wiring wiring) {
  return MakeMapStep<float, float>(
      std::move(wiring), [bounds](float x) { return std::clamp(x, bounds.min, bounds.max); });
}

}  // namespace tare::runtime::kernels
