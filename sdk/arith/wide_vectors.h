#ifndef TARE_SDK_ARITH_WIDE_VECTORS_H_
#define TARE_SDK_ARITH_WIDE_VECTORS_H_

namespace tare {

#ifdef __x86_64__

// These copy the body themselves. As an argument, it would be stored in words and loaded in
// vectors, which stalls the CPU.

template <typename Body>
[[gnu::target("avx2,fma"), gnu::flatten]] auto CallWithAvx2(const Body& body) {
  return Body(body)();
}

template <typename Body>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma"), gnu::flatten]] auto CallWithAvx512(
    const Body& body) {
  return Body(body)();
}

#endif

// Calls `body`, compiled for this CPU's widest vectors. The compiler may not fuse a multiplication
// with an addition, so that changes no result. It should capture by value: a store through int8_t*
// might change what a reference names.
template <typename Body>
[[gnu::always_inline]] inline auto WithWideVectors(const Body& body) {
#ifdef __x86_64__
  // Every CPU that has this one has the other three.
  if (__builtin_cpu_supports("avx512bw")) return CallWithAvx512(body);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return CallWithAvx2(body);
#endif
  return Body(body)();
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_WIDE_VECTORS_H_
