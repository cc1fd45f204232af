#include "calib/data/folders/names.h"

#include <utf8proc.h>

#include <cstdlib>
#include <cstring>
#include <memory>

namespace tare {
namespace {

std::optional<std::string> Mapped(std::string_view name, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name),
                   &mapped, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
  return size < 0 ? std::nullopt : std::optional(std::string(mapped, mapped + size));
}

}  // namespace

bool IsNaturallyBefore(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

std::optional<std::string> Normalized(std::string_view name) {
  return Mapped(name, UTF8PROC_COMPOSE);
}

std::optional<std::string> Folded(std::string_view name) {
  return Mapped(name, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

}  // namespace tare
