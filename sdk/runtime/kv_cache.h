#ifndef TARE_SDK_RUNTIME_KV_CACHE_H_
#define TARE_SDK_RUNTIME_KV_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "sdk/runtime/step.h"

namespace tare::runtime {

// What a model's layers keep of earlier tokens, apart from the arena so that it outlasts a resize.
// A run writes behind those tokens, and its own count only once it is committed.
//
// It also holds the keys and values of cross-attention. Until an input that they come from is set
// again, a run skips the nodes that lead only to them.
//
// The calls are virtual so that a program without such models need not link them.
class KvCache {
 public:
  virtual ~KvCache() = default;

  // Null for a node that keeps nothing.
  virtual const CacheSlot* SlotOf(uint32_t node) const = 0;
  // Those that it takes for tensors of these shapes.
  virtual double BytesFor(std::span<const Sizes> shapes) const = 0;
  // Refuses sizes of the model's dimensions at which it would lose its tokens.
  virtual Status CheckResize(std::span<const size_t> dimension_sizes) const = 0;
  // Adapts to the tensors' sizes. It is emptied if those of what it holds have changed.
  virtual Status Fit(std::span<const size_t> dimension_sizes,
                     std::span<const Operand> operands) = 0;

  // The named dimension that counts a run's tokens, or null.
  virtual const char* dimension() const = 0;
  virtual size_t capacity() const = 0;
  virtual size_t tokens() const = 0;

  // These three take an index among the model's inputs.
  virtual bool IsOnlyForCrossAttention(uint32_t input) const = 0;
  virtual bool Needs(uint32_t input) const = 0;
  virtual void NoteInput(uint32_t input) = 0;

  virtual Status CheckRoom() const = 0;
  virtual bool Skips(uint32_t node) const = 0;
  virtual void Commit() = 0;
  // Forgets the tokens; and the second, what cross-attention holds too.
  virtual void Rewind() = 0;
  virtual void Clear() = 0;

  // They grow with the tokens.
  virtual size_t saved_bytes() const = 0;
  virtual void Save(std::span<std::byte> saved) const = 0;
  // Changes the sizes to those that Restore needs.
  virtual Status ReadSizes(std::span<const std::byte> saved,
                           std::span<size_t> dimension_sizes) const = 0;
  virtual Status Restore(std::span<const std::byte> saved) = 0;
};

std::unique_ptr<KvCache> MakeKvCache(const schema::Model& model);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_KV_CACHE_H_
