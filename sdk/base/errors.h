// Making and passing on errors, inside Tare.
#ifndef TARE_SDK_BASE_ERRORS_H_
#define TARE_SDK_BASE_ERRORS_H_

#include <string>
#include <string_view>
#include <utility>

#include "sdk/base/status.h"  // IWYU pragma: export

namespace tare {

inline Status InvalidArgument(std::string message) {
  return {StatusCode::kInvalidArgument, std::move(message)};
}
inline Status InvalidModel(std::string message) {
  return {StatusCode::kInvalidModel, std::move(message)};
}
inline Status Unsupported(std::string message) {
  return {StatusCode::kUnsupported, std::move(message)};
}
inline Status IoError(std::string message) { return {StatusCode::kIoError, std::move(message)}; }
inline Status Internal(std::string message) { return {StatusCode::kInternal, std::move(message)}; }

// Prefixes an error with the place where it arose. Success passes through.
inline Status At(std::string_view where, const Status& status) {
  if (status.ok()) return status;
  return {status.code(), std::string(where) + ": " + status.message()};
}

template <typename T>
Result<T> At(std::string_view where, Result<T> result) {
  if (result.ok()) return result;
  return At(where, result.status());
}

}  // namespace tare

#define TARE_JOIN_TOKENS(a, b) a##b
#define TARE_LINE_NAME(prefix, line) TARE_JOIN_TOKENS(prefix, line)

#define TARE_RETURN_IF_ERROR(...)                                                          \
  do {                                                                                     \
    ::tare::Status TARE_LINE_NAME(status_, __LINE__) = (__VA_ARGS__);                      \
    if (!TARE_LINE_NAME(status_, __LINE__).ok()) return TARE_LINE_NAME(status_, __LINE__); \
  } while (false)

// TARE_ASSIGN_OR_RETURN(const Shape shape, InferShape(op, inputs));
#define TARE_ASSIGN_OR_RETURN(target, ...)                                                        \
  auto TARE_LINE_NAME(result_, __LINE__) = (__VA_ARGS__);                                         \
  if (!TARE_LINE_NAME(result_, __LINE__).ok()) return TARE_LINE_NAME(result_, __LINE__).status(); \
  target = *std::move(TARE_LINE_NAME(result_, __LINE__))

#endif  // TARE_SDK_BASE_ERRORS_H_
