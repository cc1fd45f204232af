#ifndef TARE_TESTS_SSHD_RELAY_H_
#define TARE_TESTS_SSHD_RELAY_H_

#include <atomic>
#include <thread>

#include "calib/base/descriptor.h"

namespace tare {

// A network cable between two sockets. Destroying it closes both.
class Relay {
 public:
  Relay(Descriptor first, Descriptor second);
  ~Relay();

  // From now on nothing arrives, not even the news that the other side has closed.
  void Freeze() { frozen_ = true; }

 private:
  void Carry(int from, int to);

  Descriptor first_;
  Descriptor second_;
  std::atomic<bool> frozen_ = false;
  std::jthread forward_;
  std::jthread backward_;
};

}  // namespace tare

#endif  // TARE_TESTS_SSHD_RELAY_H_
