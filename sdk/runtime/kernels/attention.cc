#include "sdk/ops/attention.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "sdk/runtime/aligned_bytes.h"
#include "sdk/runtime/cache_layout.h"
#include "sdk/runtime/kernels/simd/attention.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// So that neither a kernel nor a saved state sees what was there before.
void ClearNewBlocks(const CacheLayout& layout, std::byte* data, size_t stream, size_t first,
                    size_t end) {
  for (size_t plane = 0; plane < CacheLayout::kPlanes; ++plane) {
    std::byte* tokens = data + layout.OffsetOf(stream, plane);
    const size_t bytes = layout.token_bytes[plane];
    std::fill(tokens + RoundUp(first, simd::kKeyBlock) * bytes,
              tokens + RoundUp(end, simd::kKeyBlock) * bytes, std::byte{});
  }
}

class AttentionStep : public Step {
 public:
  AttentionStep(Wiring wiring, const schema::Attention& op)
      : Step(std::move(wiring)), scale_(op.scale()), capacity_(op.capacity()) {}

  Result<size_t> Reshape() override {
    layout_ = LayoutOfAttention(keys().sizes, output().sizes[3], capacity_);
    group_ = output().sizes[2] / keys().sizes[2];
    // A single token's few tiles would leave a thread idle.
    const bool is_uneven = rows() <= simd::kMostQueries && layout_.streams % threads() != 0;
    tile_rows_ = is_uneven ? 1 : simd::kMostQueries;
    thread_count_ = threads();
    return CheckedBytes(static_cast<double>(thread_count_) * static_cast<double>(ThreadBytes()) +
                        (cache() == nullptr ? layout_.bytes() : 0));
  }

  Status Bind(std::byte* scratch) override {
    scratch_ = scratch;
    return {};
  }

  Status Run() override {
    const size_t past = cache() != nullptr ? cache()->tokens : 0;
    // Cross-attention may hold all its keys already.
    if (capacity_ > 0 || past == 0)
      ForEachTask(layout_.streams, [&](size_t stream, size_t /*thread*/) { Append(stream, past); });
    const Operand& bias = input(Attention::kBias);
    const bool has_bias = bias.count() > 1 || bias.floats()[0] != 0;
    const size_t tiles = DivideUp(rows(), tile_rows_);
    ForEachTask(layout_.streams * tiles, [&](size_t task, size_t thread) {
      Attend(task / tiles, task % tiles * tile_rows_, past, has_bias,
             scratch_ + thread * ThreadBytes());
    });
    return {};
  }

 private:
  static constexpr size_t kRowsAhead = simd::kMostQueries;

  const Operand& keys() const { return input(Attention::kKeys); }
  // The queries of one stream.
  size_t rows() const { return output().sizes[1] * group_; }
  size_t ThreadBytes() const {
    return simd::kMostQueries * layout_.room * (sizeof(float) + sizeof(int16_t));
  }
  std::byte* data() const {
    return cache() != nullptr ? cache()->data : scratch_ + thread_count_ * ThreadBytes();
  }

  static float* RowOf(const Operand& x, size_t sequence, size_t token, size_t head) {
    return x.floats() + ((sequence * x.sizes[1] + token) * x.sizes[2] + head) * x.sizes[3];
  }

  // The rows of one head lie too far apart for a hardware prefetcher.
  static void Prefetch(const Operand& x, size_t sequence, size_t token, size_t head) {
    for (size_t i = 0; i < x.sizes[3]; i += kAlignment / sizeof(float))
      __builtin_prefetch(RowOf(x, sequence, token, head) + i);
  }

  simd::KeysAndValues HeadOf(size_t stream) const {
    const auto plane = [&]<typename T>(T /*zero*/, CacheLayout::Plane which) {
      return reinterpret_cast<T*>(data() + layout_.OffsetOf(stream, which));
    };
    return {plane(int16_t{}, CacheLayout::kKeys),
            plane(int8_t{}, CacheLayout::kValues),
            plane(float{}, CacheLayout::kKeyScales),
            plane(float{}, CacheLayout::kValueScales),
            plane(float{}, CacheLayout::kMasks),
            keys().sizes[3],
            output().sizes[3]};
  }

  void Append(size_t stream, size_t past) const {
    const size_t sequence = stream / keys().sizes[2];
    const size_t head = stream % keys().sizes[2];
    const Operand& mask = input(Attention::kMask);
    const uint8_t* is_seen = mask.as<uint8_t>() + sequence % mask.sizes[0] * mask.sizes[1];
    const simd::KeysAndValues cached = HeadOf(stream);
    ClearNewBlocks(layout_, data(), stream, past, past + keys().sizes[1]);
    for (size_t token = 0; token < keys().sizes[1]; ++token) {
      if (token + kRowsAhead < keys().sizes[1]) {
        Prefetch(keys(), sequence, token + kRowsAhead, head);
        Prefetch(input(Attention::kValues), sequence, token + kRowsAhead, head);
      }
      kernel_.append(cached, past + token, RowOf(keys(), sequence, token, head),
                     RowOf(input(Attention::kValues), sequence, token, head));
      cached.masks[past + token] = is_seen[token % mask.sizes[1]] != 0 ? 0 : kMaskedScore;
    }
  }

  void Attend(size_t stream, size_t first_row, size_t past, bool has_bias,
              std::byte* scratch) const {
    const Operand& bias = input(Attention::kBias);
    auto* scores = reinterpret_cast<float*>(scratch);
    simd::QueryTile tile{
        .head = HeadOf(stream),
        .count = std::min(tile_rows_, rows() - first_row),
        .scale = scale_,
        .distances = bias.sizes[1],
        .scores = scores,
        .weights = reinterpret_cast<int16_t*>(scores + simd::kMostQueries * layout_.room),
        .stride =
            RoundUp(capacity_ > 0 ? past + keys().sizes[1] : keys().sizes[1], simd::kKeyBlock)};
    const size_t sequence = stream / keys().sizes[2];
    for (size_t i = 0; i < tile.count; ++i) {
      const size_t token = (first_row + i) / group_;
      const size_t head = stream % keys().sizes[2] * group_ + (first_row + i) % group_;
      if (token + kRowsAhead < output().sizes[1])
        Prefetch(input(Attention::kQueries), sequence, token + kRowsAhead, head);
      tile.queries[i] = {RowOf(input(Attention::kQueries), sequence, token, head),
                         capacity_ > 0 ? past + token + 1 : keys().sizes[1],
                         has_bias ? bias.floats() + head % bias.sizes[0] * bias.sizes[1] : nullptr,
                         RowOf(output(), sequence, token, head)};
    }
    kernel_.attend(tile);
  }

  const simd::AttentionKernel& kernel_ = simd::BestAttentionKernel();
  float scale_;
  size_t capacity_;
  CacheLayout layout_;
  // The heads of queries that share a head of keys.
  size_t group_ = 1;
  size_t tile_rows_ = 1;
  size_t thread_count_ = 1;
  std::byte* scratch_ = nullptr;
};

class TokenPositionsStep : public Step {
 public:
  TokenPositionsStep(Wiring wiring, const schema::TokenPositions& op)
      : Step(std::move(wiring)), capacity_(op.capacity()) {}

  Status Run() override {
    const CacheLayout layout = LayoutOfPositions(input().sizes[0], capacity_);
    const size_t past = cache()->tokens;
    const size_t tokens = input().sizes[1];
    for (size_t sequence = 0; sequence < layout.streams; ++sequence) {
      ClearNewBlocks(layout, cache()->data, sequence, past, past + tokens);
      auto* next = reinterpret_cast<uint32_t*>(cache()->data + layout.OffsetOf(sequence, 0));
      uint32_t position = past > 0 ? next[past - 1] : 0;
      for (size_t token = 0; token < tokens; ++token) {
        output().as<int64_t>()[sequence * tokens + token] = position;
        position += input().as<uint8_t>()[sequence * tokens + token] != 0 ? 1 : 0;
        next[past + token] = position;
      }
    }
    return {};
  }

 private:
  size_t capacity_;
};

}  // namespace

StepOr MakeStep(const schema::Attention& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<AttentionStep>(std::move(wiring), op);
}

StepOr MakeStep(const schema::TokenPositions& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<TokenPositionsStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
