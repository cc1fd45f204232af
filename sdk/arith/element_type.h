#ifndef TARE_SDK_ARITH_ELEMENT_TYPE_H_
#define TARE_SDK_ARITH_ELEMENT_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace tare {

// The values are stored in .tare files: append only.
enum class ElementType : uint8_t { kInt8, kInt32, kInt64, kFloat32, kBool, kUint8, kInt16 };

// Calls `visitor` with a zero of the C++ type that holds such an element.
constexpr auto VisitStorage(ElementType type, const auto& visitor) {
  switch (type) {
    case ElementType::kInt8:
      return visitor(int8_t{});
    case ElementType::kInt16:
      return visitor(int16_t{});
    case ElementType::kInt32:
      return visitor(int32_t{});
    case ElementType::kInt64:
      return visitor(int64_t{});
    case ElementType::kBool:
    case ElementType::kUint8:
      return visitor(uint8_t{});
    case ElementType::kFloat32:
      return visitor(float{});
  }
  std::abort();
}

constexpr size_t BytesOf(ElementType type) {
  return VisitStorage(type, [](auto element) { return sizeof(element); });
}

// As NumPy spells it.
constexpr std::string_view NameOf(ElementType type) {
  constexpr std::string_view kNames[] = {"int8", "int32", "int64", "float32",
                                         "bool", "uint8", "int16"};
  return kNames[static_cast<size_t>(type)];
}

// What a program passes and receives such elements as: float32, int32 or int64.
constexpr ElementType InterfaceTypeOf(ElementType type) {
  return BytesOf(type) < sizeof(int32_t) ? ElementType::kInt32 : type;
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_ELEMENT_TYPE_H_
