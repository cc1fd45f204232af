#ifndef TARE_SDK_ARITH_WIDE_VECTORS_H_
#define TARE_SDK_ARITH_WIDE_VECTORS_H_

namespace tare {

#ifdef __x86_64__

template <typename Body>
[[gnu::target("avx2"), gnu::flatten]] auto CallWithAvx2(Body body) {
  return body();
}

template <typename Body>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto CallWithAvx512(Body body) {
  return body();
}

#endif

// Calls `body`, compiled for this CPU's widest vectors. Without fused multiply-adds, that changes
// no result. It should capture by value: a store through int8_t* might change what a reference
// names.
template <typename Body>
auto WithWideVectors(Body body) {
#ifdef __x86_64__
  // Every CPU that has this one has the other three.
  if (__builtin_cpu_supports("avx512bw")) return CallWithAvx512(body);
  if (__builtin_cpu_supports("avx2")) return CallWithAvx2(body);
#endif
  return body();
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_WIDE_VECTORS_H_
