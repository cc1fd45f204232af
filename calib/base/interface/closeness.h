// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_CLOSENESS_H_
#define TARE_CALIB_BASE_INTERFACE_CLOSENESS_H_

#include <cstdint>
#include <span>

namespace tare {

// Beyond this SQNR, float32 itself rounds. It stands for infinity, which JSON lacks.
inline constexpr double kMostDb = 120;

// How close values are to their references, over all that were added.
class Closeness {
 public:
  void Add(std::span<const float> references, std::span<const float> values);

  // Infinite if nothing differs, and never NaN or below -kMostDb.
  double SqnrDb() const;
  double Cosine() const;
  double EqualShare() const { return static_cast<double>(equal_) / static_cast<double>(count_); }

 private:
  double reference_energy_ = 0;
  double energy_ = 0;
  double error_energy_ = 0;
  double product_ = 0;
  int64_t equal_ = 0;
  int64_t count_ = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_CLOSENESS_H_
