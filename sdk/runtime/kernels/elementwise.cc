#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sdk/arith/function.h"
#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/block.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/kernels/table.h"

namespace tare::runtime::kernels {
namespace {

constexpr size_t kTile = 32768;

class LookupStep : public Step {
 public:
  LookupStep(Wiring wiring, std::span<const int8_t> results)
      : Step(std::move(wiring)), table_(results) {}

  Status Run() override {
    ParallelFor(output().count(), kTile, [this](size_t first, size_t count) {
      table_.Map(input().codes() + first, count, output().codes() + first);
    });
    return {};
  }

 private:
  Table table_;
};

// A table's function, in float. Each term is rounded to float, as in the simulator.
class ExpressionStep : public Step {
 public:
  ExpressionStep(Wiring wiring, const schema::LookupTable& op)
      : Step(std::move(wiring)), terms_(*op.expression()), results_(threads() * terms_.size()) {
    for (size_t i = 0; i < results_.size(); ++i) {
      results_[i].values.fill(terms_.Get(i % terms_.size())->constant());
    }
  }

  Status Run() override {
    const size_t count = output().count();
    const size_t share = std::max(kTermValues, (count + threads() - 1) / threads());
    ParallelFor(count, share, [&](size_t first, size_t length) {
      Results* results = &results_[first / share * terms_.size()];
      for (size_t at = first; at < first + length; at += kTermValues) {
        Evaluate(at, std::min(kTermValues, first + length - at), results);
      }
    });
    return {};
  }

 private:
  struct alignas(64) Results {
    std::array<float, kTermValues> values;
  };
  static_assert(kTermValues % kBlock == 0);

  void Evaluate(size_t first, size_t count, Results* results) const {
    const auto of = [results](size_t term) { return results[term].values.data(); };
    for (uint32_t t = 0; t < terms_.size(); ++t) {
      const schema::Term& term = *terms_.Get(t);
      const auto function = static_cast<Function>(term.function());
      if (function == Function::kInput) {
        std::copy_n(input().floats() + first, count, of(t));
      } else if (function != Function::kConstant) {
        Apply(function, of(term.a()), of(term.b()), count, of(t));
      }
    }
    // This drops the sign of a zero, on which minimums differ between CPUs.
    WithWideVectors([count, last = of(terms_.size() - 1), to = output().floats() + first] {
      std::transform(last, last + count, to, [](float y) { return y + 0.0f; });
    });
  }

  const flatbuffers::Vector<const schema::Term*>& terms_;
  // For each thread and term. Those of constants never change.
  std::vector<Results> results_;
};

template <typename From, typename To, typename Map>
class MapStep : public Step {
 public:
  MapStep(Wiring wiring, Map map) : Step(std::move(wiring)), map_(map) {}

  Status Run() override {
    ParallelFor(output().count(), kTile, [this](size_t first, size_t count) {
      const From* from = input().template as<From>() + first;
      To* to = output().template as<To>() + first;
      WithWideVectors([=, map = map_] { std::transform(from, from + count, to, map); });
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

StepOr MakeExpressionStep(const Layer& layer, Wiring wiring) {
  return std::make_unique<ExpressionStep>(std::move(wiring), *layer.node().op_as_LookupTable());
}

StepOr MakeLookupStep(const Layer& layer, Wiring wiring) {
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
