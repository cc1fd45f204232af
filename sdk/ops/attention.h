#ifndef TARE_SDK_OPS_ATTENTION_H_
#define TARE_SDK_OPS_ATTENTION_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sdk/arith/attention.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

// The operators that have a key-value cache. The host computes a call that starts with an empty
// one. The runtime gives the same bits for those tokens in any number of calls.
namespace tare {

template <typename Size>
Status ExpectRoom(const Size& tokens, int32_t capacity) {
  if (!tokens.is_static() || tokens.factor() <= capacity) return {};
  return Misfit({"a run has ", tokens.factor(), " tokens, but the key-value cache has room for ",
                 capacity, "; shorten the text, or make the model with a larger --kv-cache"});
}

// Scaled dot-product attention, in integers. model.fbs gives the shapes.
struct Attention {
  static constexpr std::string_view kName = "attention";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kData, OperandRole::kData, OperandRole::kData, OperandRole::kCondition,
                OperandRole::kData},
  };
  static constexpr size_t kQueries = 0;
  static constexpr size_t kKeys = 1;
  static constexpr size_t kValues = 2;
  static constexpr size_t kMask = 3;
  static constexpr size_t kBias = 4;

  float scale = 1;
  // With 0, every query sees every key. Otherwise each sees its own and those before it, of which
  // the cache holds this many.
  int32_t capacity = 0;

  Status Check() const {
    return Demand(capacity >= 0 && capacity <= kMaxKeys, "its capacity is out of range");
  }

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    const BasicShape<Size>& q = inputs[kQueries];
    const BasicShape<Size>& k = inputs[kKeys];
    const BasicShape<Size>& v = inputs[kValues];
    const BasicShape<Size>& mask = inputs[kMask];
    const BasicShape<Size>& bias = inputs[kBias];
    const auto spans = [](const Size& size, const Size& all) {
      return size == 1 || MayEqual(size, all);
    };
    const auto is_within = [](const Size& size, int64_t most) {
      return size.is_static() && size.factor() >= 1 && size.factor() <= most;
    };
    if (q.size() != 4 || k.size() != 4 || v.size() != 4 || mask.size() != 2 || bias.size() != 2 ||
        !MayEqual(k[0], q[0]) || !MayEqual(v[0], q[0]) || !MayEqual(v[1], k[1]) ||
        (capacity > 0 && !MayEqual(k[1], q[1])) || !q[2].is_static() ||
        !is_within(k[2], q[2].factor()) || q[2].factor() % k[2].factor() != 0 || v[2] != k[2] ||
        k[3] != q[3] || !is_within(k[3], kMaxHeadSize) || !is_within(v[3], kMaxHeadSize) ||
        (k[1].is_static() && k[1].factor() > kMaxKeys) || !spans(mask[0], q[0]) ||
        !spans(mask[1], k[1]) || !spans(bias[0], q[2])) {
      return Misfit({"its queries ", q, ", keys ", k, ", values ", v, ", mask ", mask, " and bias ",
                     bias, " do not fit"});
    }
    if (capacity > 0) TARE_RETURN_IF_ERROR(ExpectRoom(k[1], capacity));
    return BasicShape<Size>{q[0], q[1], q[2], v[3]};
  }
};

// For each token of a mask [batch, tokens], how many before it are true: its position.
struct TokenPositions {
  static constexpr std::string_view kName = "token_positions";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kCondition},
      .gives = OutputType::kInt64,
  };

  int32_t capacity = 1;

  Status Check() const {
    return Demand(capacity >= 1 && capacity <= kMaxKeys, "its capacity is out of range");
  }

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    if (inputs[0].size() != 2) return Misfit({"its mask is ", inputs[0], ", but must have 2 axes"});
    TARE_RETURN_IF_ERROR(ExpectRoom(inputs[0][1], capacity));
    return inputs[0];
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_ATTENTION_H_
