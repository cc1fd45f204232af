#include "tests/conformance/avx_vnni_emulation.h"

#include <ucontext.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace tare::conformance {
namespace {

using Vector = std::array<uint8_t, 32>;

// The vector registers of the interrupted thread, as XSAVE has stored them.
class Vectors {
 public:
  explicit Vectors(void* area) : area_(static_cast<uint8_t*>(area)) {
    // Halves that were all zero may have been left unwritten.
    if ((area_[kInUse] & 2) == 0) std::memset(area_ + kLowerHalves, 0, 256);
    if ((area_[kInUse] & 4) == 0) std::memset(area_ + kUpperHalves, 0, 256);
    area_[kInUse] |= 6;
  }

  Vector Get(size_t number) const {
    Vector vector{};
    std::memcpy(vector.data(), area_ + kLowerHalves + 16 * number, 16);
    std::memcpy(vector.data() + 16, area_ + kUpperHalves + 16 * number, 16);
    return vector;
  }
  void Set(size_t number, const Vector& vector) {
    std::memcpy(area_ + kLowerHalves + 16 * number, vector.data(), 16);
    std::memcpy(area_ + kUpperHalves + 16 * number, vector.data() + 16, 16);
  }

 private:
  static constexpr size_t kLowerHalves = 160;
  static constexpr size_t kInUse = 512;
  static constexpr size_t kUpperHalves = 576;

  uint8_t* area_;
};

// Decodes a memory operand from its ModRM byte on, and moves `code` past it.
greg_t Address(const uint8_t*& code, int index_high, int base_high, const greg_t* registers) {
  constexpr std::array kByNumber{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                 REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15};
  const int mode = *code >> 6;
  int base = *code++ & 7;
  const bool has_index = base == 4;
  greg_t address = 0;
  if (has_index) {
    const int index = (*code >> 3 & 7) + index_high;
    if (index != 4) address = registers[kByNumber[index]] << (*code >> 6);
    base = *code++ & 7;
  }
  const bool has_base = mode != 0 || base != 5;
  if (has_base) address += registers[kByNumber[base + base_high]];
  if (mode == 1) address += static_cast<int8_t>(*code++);
  if (mode == 2 || !has_base) {
    int32_t offset = 0;
    std::memcpy(&offset, code, sizeof(offset));
    code += sizeof(offset);
    address += offset;
  }
  return has_base || has_index ? address : address + reinterpret_cast<greg_t>(code);
}

// NOLINTBEGIN(performance-no-int-to-ptr): registers hold addresses as integers.
void Emulate(int /*signal*/, siginfo_t* /*info*/, void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  const auto* vex = reinterpret_cast<const uint8_t*>(machine.gregs[REG_RIP]);
  if (vex[0] != 0xc4 || (vex[1] & 0x1f) != 2 || (vex[2] & 0x83) != 1 || vex[3] != 0x50) {
    // Any other instruction runs again, and ends the program.
    std::signal(SIGILL, SIG_DFL);
    return;
  }
  const auto high = [&](int bit) { return (vex[1] >> bit & 1) == 0 ? 8 : 0; };
  const size_t size = (vex[2] & 4) != 0 ? 32 : 16;
  const uint8_t* code = vex + 4;
  const size_t target = (*code >> 3 & 7) + high(7);
  Vectors vectors(machine.fpregs);
  const Vector unsigned_bytes = vectors.Get(~vex[2] >> 3 & 15);
  Vector signed_bytes{};
  if (*code >> 6 == 3) {
    signed_bytes = vectors.Get((*code++ & 7) + high(5));
  } else {
    const greg_t address = Address(code, high(6), high(5), machine.gregs);
    std::memcpy(signed_bytes.data(), reinterpret_cast<const void*>(address), size);
  }

  std::array<uint32_t, 8> sums{};
  std::memcpy(sums.data(), vectors.Get(target).data(), size);
  for (size_t i = 0; i < size; ++i)
    sums[i / 4] += unsigned_bytes[i] * static_cast<int8_t>(signed_bytes[i]);
  vectors.Set(target, std::bit_cast<Vector>(sums));
  machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(code);
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace

void EmulateAvxVnni() {
  struct sigaction action{};
  action.sa_sigaction = Emulate;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, nullptr);
}

}  // namespace tare::conformance
