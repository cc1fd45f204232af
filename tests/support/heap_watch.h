#ifndef TARE_TESTS_SUPPORT_HEAP_WATCH_H_
#define TARE_TESTS_SUPPORT_HEAP_WATCH_H_

#include <cstdint>

namespace tare::test {

// Counts what all threads allocate from its creation on, in C and C++. Only the
// newest one counts.
class HeapWatch {
 public:
  // Allocation number `failing` fails, counted from 1.
  explicit HeapWatch(int64_t failing = 0);
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;
  ~HeapWatch();

  int64_t allocations() const;
  // Allocated less freed.
  int64_t bytes() const;
  int64_t peak_bytes() const;
};

}  // namespace tare::test

#endif  // TARE_TESTS_SUPPORT_HEAP_WATCH_H_
