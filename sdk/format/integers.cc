#include "sdk/format/integers.h"

#include <cstring>
#include <type_traits>

namespace tare::format {

void LoadIntegers(const std::byte* from, ElementType type, std::span<int64_t> to) {
  VisitStorage(type, [from, to]<typename T>(T element) {
    if constexpr (std::is_integral_v<T>) {
      for (size_t i = 0; i < to.size(); ++i) {
        std::memcpy(&element, from + i * sizeof(T), sizeof(T));
        to[i] = int64_t{element};
      }
    }
  });
}

void StoreIntegers(std::span<const int64_t> from, ElementType type, std::byte* to) {
  if (type == ElementType::kBool) {
    for (size_t i = 0; i < from.size(); ++i) to[i] = static_cast<std::byte>(from[i] != 0);
    return;
  }
  VisitStorage(type, [from, to]<typename T>(T element) {
    if constexpr (std::is_integral_v<T>) {
      for (size_t i = 0; i < from.size(); ++i) {
        element = static_cast<T>(from[i]);
        std::memcpy(to + i * sizeof(T), &element, sizeof(T));
      }
    }
  });
}

}  // namespace tare::format
