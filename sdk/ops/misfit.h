#ifndef TARE_SDK_OPS_MISFIT_H_
#define TARE_SDK_OPS_MISFIT_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "sdk/base/errors.h"

namespace tare {

// Part of an error's message: text, a number, a size, or a list of those such as a shape. It refers
// to its value. The device has no formatting library, and this takes little code at each use.
class Phrase {
 public:
  Phrase(const char* text)
      : value_(text), append_([](std::string& to, const void* erased) {
          to += static_cast<const char*>(erased);
        }) {}

  template <typename T>
  Phrase(const T& value)
      : value_(&value), append_([](std::string& to, const void* erased) {
          Append(to, *static_cast<const T*>(erased));
        }) {}

  void AppendTo(std::string& text) const { append_(text, value_); }

 private:
  template <typename T>
  static void Append(std::string& to, const T& value) {
    if constexpr (std::integral<T>) {
      to += std::to_string(static_cast<int64_t>(value));
    } else if constexpr (requires { value.ToString(); }) {
      to += value.ToString();
    } else if constexpr (std::same_as<T, std::string_view>) {
      to += value;
    } else {
      to += '[';
      for (const auto& item : value) {
        if (to.back() != '[') to += ", ";
        Append(to, item);
      }
      to += ']';
    }
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

// Says what is wrong with a node. The caller adds which node that is.
Status Misfit(std::initializer_list<Phrase> phrases, StatusCode code = StatusCode::kInvalidModel);

// Success if it holds.
Status Demand(bool holds, const char* otherwise);

}  // namespace tare

#endif  // TARE_SDK_OPS_MISFIT_H_
