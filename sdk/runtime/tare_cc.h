#ifndef TARE_SDK_RUNTIME_TARE_CC_H_
#define TARE_SDK_RUNTIME_TARE_CC_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "sdk/base/status.h"   // IWYU pragma: export
#include "sdk/runtime/tare.h"  // IWYU pragma: export

// Tare's runtime for C++: owning handles over tare.h, which states each call's
// contract.
namespace tare {

namespace internal {

inline Status ToStatus(tare_status code) {
  return code == TARE_OK ? Status() : Status(static_cast<StatusCode>(code), tare_last_error());
}

}  // namespace internal

class Model {
 public:
  static Result<Model> LoadFile(const std::string& path) {
    tare_model* handle = nullptr;
    const tare_status code = tare_model_load_file(path.c_str(), &handle);
    if (code != TARE_OK) return internal::ToStatus(code);
    return Model(handle);
  }

  // The bytes must outlive the model and its contexts.
  static Result<Model> LoadMemory(std::span<const std::byte> bytes) {
    tare_model* handle = nullptr;
    const tare_status code = tare_model_load_memory(bytes.data(), bytes.size(), &handle);
    if (code != TARE_OK) return internal::ToStatus(code);
    return Model(handle);
  }

  const tare_model* handle() const { return handle_.get(); }

 private:
  explicit Model(tare_model* handle) : handle_(handle, tare_model_free) {}

  std::unique_ptr<tare_model, void (*)(tare_model*)> handle_;
};

class Context {
 public:
  static Result<Context> Create(const Model& model, size_t threads = 1) {
    tare_context* handle = nullptr;
    const tare_status code = tare_context_create(model.handle(), threads, &handle);
    if (code != TARE_OK) return internal::ToStatus(code);
    return Context(handle);
  }

  // Null for an index past the last.
  const tare_tensor* input(size_t index) const { return tare_context_input(handle(), index); }
  const tare_tensor* output(size_t index) const { return tare_context_output(handle(), index); }

  Status Resize(std::span<const tare_dimension> dimensions) {
    return internal::ToStatus(tare_context_resize(handle(), dimensions.data(), dimensions.size()));
  }

  Status SelfTest() { return internal::ToStatus(tare_context_self_test(handle())); }

  Status SetInput(const char* name, std::span<const float> values) {
    return internal::ToStatus(
        tare_context_set_input(handle(), name, TARE_FLOAT32, values.data(), values.size()));
  }
  Status SetInput(const char* name, std::span<const int8_t> codes) {
    return internal::ToStatus(
        tare_context_set_input(handle(), name, TARE_INT8, codes.data(), codes.size()));
  }

  Status Run() { return internal::ToStatus(tare_context_run(handle())); }

  Status GetOutput(const char* name, std::span<float> values) const {
    return internal::ToStatus(
        tare_context_get_output(handle(), name, TARE_FLOAT32, values.data(), values.size()));
  }
  Status GetOutput(const char* name, std::span<int8_t> codes) const {
    return internal::ToStatus(
        tare_context_get_output(handle(), name, TARE_INT8, codes.data(), codes.size()));
  }

  tare_context* handle() { return handle_.get(); }
  const tare_context* handle() const { return handle_.get(); }

 private:
  explicit Context(tare_context* handle) : handle_(handle, tare_context_free) {}

  std::unique_ptr<tare_context, void (*)(tare_context*)> handle_;
};

}  // namespace tare

#endif  // TARE_SDK_RUNTIME_TARE_CC_H_
