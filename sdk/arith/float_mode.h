#ifndef TARE_SDK_ARITH_FLOAT_MODE_H_
#define TARE_SDK_ARITH_FLOAT_MODE_H_

#include <cstdint>

namespace tare {

// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps on nothing. An
// app's thread may be in another mode: linking with -ffast-math is enough for that. New threads
// inherit the mode. <cfenv> would do the same, at a cost that shows in the smallest models.
class StandardFloatMode {
 public:
  StandardFloatMode() : before_(Read()) {
    if (IsUnusual()) Write(kStandard);
  }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode() {
    if (IsUnusual()) Write(before_);
  }

 private:
  // kFlags are the register's bits that only record what has happened.
#if defined(__x86_64__)
  using Register = uint32_t;
  static constexpr Register kStandard = 0x1F80;
  static constexpr Register kFlags = 0x3F;
  static Register Read() { return __builtin_ia32_stmxcsr(); }
  static void Write(Register mode) { asm volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#elif defined(__aarch64__)
  using Register = uint64_t;
  static constexpr Register kStandard = 0;
  static constexpr Register kFlags = 0;
  static Register Read() {
    Register mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Write(Register mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  using Register = uint32_t;
  static constexpr Register kStandard = 0;
  static constexpr Register kFlags = 0xF800009F;
  static Register Read() { return __builtin_arm_get_fpscr(); }
  static void Write(Register mode) { asm volatile("vmsr fpscr, %0" : : "r"(mode) : "memory"); }
#endif

  bool IsUnusual() const { return (before_ & ~kFlags) != kStandard; }

  Register before_;
};

}  // namespace tare

#endif  // TARE_SDK_ARITH_FLOAT_MODE_H_
