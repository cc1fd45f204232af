#include "tests/sshd/relay.h"

#include <sys/socket.h>

namespace tare {

Relay::Relay(Descriptor first, Descriptor second)
    : first_(std::move(first)),
      second_(std::move(second)),
      forward_([this] { Carry(first_.get(), second_.get()); }),
      backward_([this] { Carry(second_.get(), first_.get()); }) {}

Relay::~Relay() {
  shutdown(first_.get(), SHUT_RDWR);
  shutdown(second_.get(), SHUT_RDWR);
}

void Relay::Carry(int from, int to) {
  char buffer[1 << 16];
  while (true) {
    const ssize_t count = recv(from, buffer, sizeof buffer, 0);
    if (frozen_) return;
    if (count <= 0 || send(to, buffer, count, MSG_NOSIGNAL) != count) break;
  }
  shutdown(to, SHUT_WR);
}

}  // namespace tare
