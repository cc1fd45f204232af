// A kernel is a struct that both nvcc and the host's compiler accept:
//
//   struct Shared;                 a block's shared memory, which starts undefined
//   static constexpr int kPhases;  a block's threads wait for each other between phases
//   void Run(int phase, Thread thread, Shared& shared) const;
//
// It may also give kResidentBlocks: how many blocks must fit the registers of a multiprocessor.
//
// Each pass has a function Schedule(pass, scratch, launch), which calls launch(kernel, blocks)
// for each of its kernels in turn.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_KERNEL_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_KERNEL_H_

#include <cstdint>

#ifdef __CUDACC__
#define TARE_DEVICE __device__ __forceinline__
#define TARE_ANYWHERE __host__ __device__ __forceinline__
#define TARE_UNROLL _Pragma("unroll")
#define TARE_UNROLL_BY_8 _Pragma("unroll 8")
#define TARE_KEEP_LOOP _Pragma("unroll 1")
#else
#define TARE_DEVICE inline
#define TARE_ANYWHERE inline
#define TARE_UNROLL
#define TARE_UNROLL_BY_8
#define TARE_KEEP_LOOP
#endif

namespace tare::cuda {

// In every block.
inline constexpr int kThreads = 256;

struct Thread {
  int64_t block;
  int index;
};

// The base of a kernel whose threads share nothing.
struct IndependentThreads {
  struct Shared {};
  static constexpr int kPhases = 1;
};

// Only for integers, whose sum does not depend on the order.
template <typename Count>
TARE_DEVICE void AtomicAdd(Count& total, uint32_t count) {
#ifdef __CUDACC__
  if constexpr (sizeof(Count) == sizeof(unsigned long long)) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&total), count);
  } else {
    atomicAdd(&total, count);
  }
#else
  total += count;
#endif
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_KERNEL_H_
