#ifndef TARE_SDK_RUNTIME_PORTS_H_
#define TARE_SDK_RUNTIME_PORTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/arith/limits.h"
#include "sdk/runtime/program.h"
#include "sdk/runtime/tare.h"

namespace tare::runtime {

// `known` holds each name that there is, quoted and after a space.
Status NoSuch(const char* kind, std::string_view name, const std::string& known);
std::string Quoted(std::string_view name);

inline bool IsInteger(tare_type type) { return type == TARE_INT32 || type == TARE_INT64; }
inline bool IsQuantized(tare_type type) { return type == TARE_INT8 || type == TARE_INT16; }

// A context's inputs, or its outputs, as the C API describes them.
class Ports {
 public:
  using Stored = flatbuffers::Vector<flatbuffers::Offset<schema::Port>>;

  // `kind` is "input" or "output", for errors.
  Ports(const char* kind, const schema::Model& model, const Stored& stored);

  const std::vector<tare_tensor>& tensors() const { return tensors_; }
  const schema::Port& stored(uint32_t index) const { return *stored_->Get(index); }
  // "input 'image'", for errors.
  std::string Where(uint32_t index) const;

  // Takes over the program's shapes. No pointer changes.
  void Follow(const Program& program);
  // Makes the two halves of a state name each other.
  static void Tie(Ports& inputs, uint32_t input, Ports& outputs, uint32_t output) {
    inputs.tensors_[input].tied_to = outputs.tensors_[output].name;
    outputs.tensors_[output].tied_to = inputs.tensors_[input].name;
  }

  void MarkCached(uint32_t index) { tensors_[index].is_cached = 1; }

  Result<uint32_t> Find(std::string_view name) const;
  // The same, if the caller's buffer suits that tensor.
  Result<uint32_t> Find(std::string_view name, tare_type type, size_t count) const;

 private:
  struct Axes {
    std::array<size_t, kMaxRank> sizes{};
    std::array<const char*, kMaxRank> names{};
    int64_t only_value = 0;
  };

  const char* kind_;
  const Stored* stored_;
  std::vector<Axes> axes_;
  // They point into `axes_`.
  std::vector<tare_tensor> tensors_;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_PORTS_H_
