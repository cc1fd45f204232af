#include "sdk/runtime/kv_cache.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "sdk/format/shapes.h"
#include "sdk/ops/attention.h"
#include "sdk/runtime/aligned_bytes.h"
#include "sdk/runtime/cache_layout.h"

namespace tare::runtime {
namespace {

// A flag for each tensor.
using Flags = std::vector<uint8_t>;

bool IsHeldOperand(size_t position) {
  return position != Attention::kQueries && position != Attention::kBias;
}

// Flags all that the flagged tensors are computed from, by the operands that `follows` accepts.
void FlagSources(const schema::Model& model, Flags& flags, const auto& follows) {
  for (uint32_t node = model.nodes()->size(); node-- > 0;) {
    const Layer layer(model, *model.nodes()->Get(node));
    uint8_t& flag = flags[layer.node().output()];
    for (const uint32_t output : layer.more_outputs()) flag |= flags[output];
    for (uint32_t i = 0; flag && i < layer.input_count(); ++i)
      flags[layer.node().inputs()->Get(i)] |= follows(node, i) ? 1 : 0;
  }
}

class Cache final : public KvCache {
 public:
  explicit Cache(const schema::Model& model)
      : model_(model), is_live_(model.tensors()->size()), feeds_held_(model.tensors()->size()) {
    FindParts();
    token_dimension_ = FindTokenDimension();
    for (const schema::Port* output : *model.outputs()) is_live_[output->tensor()] = 1;
    FlagSources(model, is_live_, [&](uint32_t node, size_t position) {
      const Part* part = PartOf(node);
      return part == nullptr || part->capacity > 0 || !IsHeldOperand(position);
    });
    FlagSources(model, feeds_held_, [](uint32_t /*node*/, size_t /*position*/) { return true; });
  }

  const CacheSlot* SlotOf(uint32_t node) const override {
    const Part* part = PartOf(node);
    return part != nullptr ? &part->slot : nullptr;
  }

  double BytesFor(std::span<const Sizes> shapes) const override {
    double bytes = 0;
    for (const Part& part : parts_)
      bytes += LayoutOf(part, shapes[part.tokens], shapes[NodeOf(part).output()]).bytes();
    return bytes;
  }

  Status CheckResize(std::span<const size_t> sizes) const override {
    for (uint32_t i = 0; tokens() > 0 && i < sizes.size(); ++i) {
      if (i == token_dimension_ || sizes[i] == dimension_sizes_[i]) continue;
      return Misfit({"dimension '", NameOf(i), "' cannot change from ", dimension_sizes_[i], " to ",
                     sizes[i], " while the key-value cache holds tokens; reset the state first"},
                    StatusCode::kInvalidArgument);
    }
    return {};
  }

  Status Fit(std::span<const size_t> dimensions, std::span<const Operand> operands) override {
    if (!format::StatesOf(model_).empty())
      return InvalidModel("it has both a key-value cache and another state");
    dimension_sizes_.assign(dimensions.begin(), dimensions.end());
    for (Part& part : parts_) {
      const Sizes& sizes = operands[part.tokens].sizes;
      const CacheLayout layout = LayoutOf(part, sizes, operands[NodeOf(part).output()].sizes);
      const bool stays = part.memory != nullptr && layout.streams == part.layout.streams &&
                         layout.token_bytes == part.layout.token_bytes &&
                         (part.capacity > 0 || sizes[1] == part.new_tokens);
      part.new_tokens = sizes[1];
      if (stays) continue;
      Clear();
      part.layout = layout;
      part.memory = AllocateAligned(static_cast<size_t>(layout.bytes()));
      part.slot.data = part.memory.get();
      if (part.memory == nullptr)
        return {StatusCode::kOutOfMemory, "cannot allocate the key-value cache"};
    }
    return {};
  }

  const char* dimension() const override {
    return token_dimension_ ? NameOf(*token_dimension_) : nullptr;
  }
  size_t capacity() const override { return first().capacity; }
  size_t tokens() const override { return first().slot.tokens; }

  bool IsOnlyForCrossAttention(uint32_t input) const override {
    return feeds_held_[TensorOf(input)] && !is_live_[TensorOf(input)];
  }
  bool Needs(uint32_t input) const override { return !holds_ || !IsOnlyForCrossAttention(input); }
  void NoteInput(uint32_t input) override {
    if (feeds_held_[TensorOf(input)]) Release();
  }

  Status CheckRoom() const override {
    for (const Part& part : parts_) {
      if (part.capacity == 0 || part.slot.tokens + part.new_tokens <= part.capacity) continue;
      return Misfit({"the key-value cache is full: it holds ", part.slot.tokens, " of ",
                     part.capacity, " tokens, and this run has ", part.new_tokens,
                     " more; reset the state, or make the model with a larger --kv-cache"},
                    StatusCode::kInvalidArgument);
    }
    return {};
  }

  bool Skips(uint32_t node) const override {
    if (!holds_) return false;
    const uint32_t output = model_.nodes()->Get(node)->output();
    return feeds_held_[output] && !is_live_[output];
  }

  void Commit() override {
    for (Part& part : parts_) {
      part.slot.tokens = part.new_tokens + (part.capacity > 0 ? part.slot.tokens : 0);
      holds_ = holds_ || part.capacity == 0;
    }
  }

  void Rewind() override {
    for (Part& part : parts_) {
      if (part.capacity > 0) part.slot.tokens = 0;
    }
  }

  void Clear() override {
    Rewind();
    Release();
  }

  size_t saved_bytes() const override {
    size_t bytes = HeadingLength() * sizeof(uint64_t);
    for (const Part& part : parts_) bytes += BytesOf(part, part.slot.tokens);
    return bytes;
  }

  void Save(std::span<std::byte> saved) const override {
    std::vector<uint64_t> heading{model_.header()->checksum(), saved.size()};
    for (uint32_t i = 0; i < dimension_sizes_.size(); ++i)
      heading.push_back(i == token_dimension_ ? 0 : dimension_sizes_[i]);
    for (const Part& part : parts_) heading.push_back(part.slot.tokens);
    auto next = std::ranges::copy(std::as_bytes(std::span(heading)), saved.begin()).out;
    for (const Part& part : parts_) {
      ForEachPlane(part, part.slot.tokens,
                   [&](std::span<std::byte> plane) { next = std::ranges::copy(plane, next).out; });
    }
  }

  Status ReadSizes(std::span<const std::byte> saved, std::span<size_t> sizes) const override {
    TARE_ASSIGN_OR_RETURN(const std::vector<uint64_t> heading, ReadHeading(saved));
    for (uint32_t i = 0; i < sizes.size(); ++i) {
      if (i != token_dimension_ && !format::IsDerived(model_, i))
        sizes[i] = static_cast<size_t>(heading[kSizesAt + i]);
    }
    return {};
  }

  Status Restore(std::span<const std::byte> saved) override {
    TARE_ASSIGN_OR_RETURN(const std::vector<uint64_t> heading, ReadHeading(saved));
    const std::span tokens = std::span(heading).last(parts_.size());
    saved = saved.subspan(heading.size() * sizeof(uint64_t));
    if (!Describes(tokens, saved.size())) return InvalidArgument("the state is damaged");
    holds_ = false;
    for (size_t i = 0; i < parts_.size(); ++i) {
      Part& part = parts_[i];
      part.slot.tokens = static_cast<size_t>(tokens[i]);
      holds_ = holds_ || (part.capacity == 0 && part.slot.tokens > 0);
      ForEachPlane(part, part.slot.tokens, [&](std::span<std::byte> plane) {
        std::ranges::copy(saved.first(plane.size()), plane.begin());
        saved = saved.subspan(plane.size());
      });
    }
    return {};
  }

 private:
  struct Part {
    uint32_t node = 0;
    // The tensor that has a run's tokens along its axis 1.
    uint32_t tokens = 0;
    // 0 for cross-attention.
    size_t capacity = 0;
    size_t new_tokens = 0;
    CacheLayout layout;
    AlignedBytes memory;
    CacheSlot slot;
  };

  void FindParts() {
    // These differ from run to run, whatever the inputs are.
    Flags changes(model_.tensors()->size(), format::HasCounts(model_) ? 1 : 0);
    for (uint32_t node = 0; node < model_.nodes()->size(); ++node) {
      const Layer layer(model_, *model_.nodes()->Get(node));
      const std::span inputs = layer.activation_inputs();
      const auto is_changing = [&](uint32_t tensor) { return changes[tensor] != 0; };
      const bool attends = layer.node().op_type() == schema::Op::Attention;
      const size_t capacity = format::CacheCapacityOf(layer.node());
      const std::span held = attends ? inputs.subspan(Attention::kKeys, 3) : inputs.first(1);
      if (capacity > 0 || (attends && std::ranges::none_of(held, is_changing))) {
        parts_.push_back({node, held[0], capacity});
        for (const uint32_t tensor : held) feeds_held_[tensor] |= capacity == 0 ? 1 : 0;
      }
      if (capacity == 0 && std::ranges::none_of(inputs, is_changing)) continue;
      changes[layer.node().output()] = 1;
      for (const uint32_t output : layer.more_outputs()) changes[output] = 1;
    }
  }

  std::optional<uint32_t> FindTokenDimension() const {
    const schema::Tensor& tensor = *model_.tensors()->Get(first().tokens);
    if (tensor.named_axes() == nullptr || tensor.shape()->Get(1) != 1) return std::nullopt;
    for (const schema::NamedAxis* named : *tensor.named_axes()) {
      if (named->axis() == 1 && !format::IsDerived(model_, named->dimension()))
        return named->dimension();
    }
    return std::nullopt;
  }
  const char* NameOf(uint32_t dimension) const {
    return model_.dimensions()->Get(dimension)->name()->c_str();
  }

  const Part* PartOf(uint32_t node) const {
    const auto found = std::ranges::lower_bound(parts_, node, {}, &Part::node);
    return found != parts_.end() && found->node == node ? &*found : nullptr;
  }
  const Part& first() const { return *std::ranges::find_if(parts_, &Part::capacity); }
  const schema::Node& NodeOf(const Part& part) const { return *model_.nodes()->Get(part.node); }
  uint32_t TensorOf(uint32_t input) const { return model_.inputs()->Get(input)->tensor(); }

  CacheLayout LayoutOf(const Part& part, const Sizes& tokens, const Sizes& output) const {
    return NodeOf(part).op_type() == schema::Op::Attention
               ? LayoutOfAttention(tokens, output[3], part.capacity)
               : LayoutOfPositions(tokens[0], part.capacity);
  }

  void Release() {
    holds_ = false;
    for (Part& part : parts_) {
      if (part.capacity == 0) part.slot.tokens = 0;
    }
  }

  // Visits the blocks that so many tokens take.
  static void ForEachPlane(const Part& part, size_t tokens, const auto& visit) {
    for (size_t stream = 0; stream < part.layout.streams; ++stream) {
      for (size_t plane = 0; plane < CacheLayout::kPlanes; ++plane) {
        visit({part.slot.data + part.layout.OffsetOf(stream, plane),
               RoundUp(tokens, simd::kKeyBlock) * part.layout.token_bytes[plane]});
      }
    }
  }

  static size_t BytesOf(const Part& part, size_t tokens) {
    return part.layout.streams * RoundUp(tokens, simd::kKeyBlock) *
           part.layout.BytesBefore(CacheLayout::kPlanes);
  }

  // A saved cache starts with the model's checksum, its own size in bytes, the size of each
  // dimension, and the tokens of each part.
  static constexpr size_t kSizesAt = 2;
  size_t HeadingLength() const { return kSizesAt + dimension_sizes_.size() + parts_.size(); }

  Result<std::vector<uint64_t>> ReadHeading(std::span<const std::byte> saved) const {
    std::vector<uint64_t> heading(HeadingLength());
    const std::span bytes = std::as_writable_bytes(std::span(heading));
    if (saved.size() >= bytes.size()) std::ranges::copy(saved.first(bytes.size()), bytes.begin());
    if (saved.size() < bytes.size() || heading[0] != model_.header()->checksum())
      return InvalidArgument("the state was not saved from this model file; reset it instead");
    if (heading[1] == saved.size()) return heading;
    return Misfit({"the state takes ", heading[1], " bytes, but the buffer has ", saved.size()},
                  StatusCode::kInvalidArgument);
  }

  // Whether the parts can hold those tokens, and they take so many bytes.
  bool Describes(std::span<const uint64_t> tokens, size_t bytes) const {
    uint64_t total = 0;
    bool has_held = false;
    bool lacks_held = false;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Part& part = parts_[i];
      if (part.capacity == 0) (tokens[i] > 0 ? has_held : lacks_held) = true;
      if (tokens[i] > part.capacity && (part.capacity > 0 || tokens[i] != part.new_tokens))
        return false;
      total += BytesOf(part, static_cast<size_t>(tokens[i]));
    }
    return total == bytes && !(has_held && lacks_held);
  }

  const schema::Model& model_;
  // In the order of their nodes. Steps point into it.
  std::vector<Part> parts_;
  // What a run needs while cross-attention holds its keys and values; and what those come from.
  Flags is_live_;
  Flags feeds_held_;
  bool holds_ = false;
  std::optional<uint32_t> token_dimension_;
  std::vector<size_t> dimension_sizes_;
};

}  // namespace

std::unique_ptr<KvCache> MakeKvCache(const schema::Model& model) {
  return std::make_unique<Cache>(model);
}

}  // namespace tare::runtime
