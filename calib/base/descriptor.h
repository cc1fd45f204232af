#ifndef TARE_CALIB_BASE_DESCRIPTOR_H_
#define TARE_CALIB_BASE_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace tare {

// Owns a file descriptor. Negative means none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { Close(); }

  int get() const { return number_; }
  void Close() {
    if (number_ >= 0) close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_DESCRIPTOR_H_
