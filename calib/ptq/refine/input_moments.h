#ifndef TARE_CALIB_PTQ_REFINE_INPUT_MOMENTS_H_
#define TARE_CALIB_PTQ_REFINE_INPUT_MOMENTS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "models/graph/graph.h"

namespace tare::refine {

// Gets the number of vectors in a call, and returns some indices, counted through all calls.
using VectorChooser = std::function<std::vector<int64_t>(int64_t)>;

// Of the vectors that the weights of a convolution or a linear layer are multiplied with, the
// chosen ones as rows. A patch of a convolution has all channels of each pixel in turn.
at::Tensor InputVectors(const Op& op, const at::Tensor& input, const VectorChooser& choose_among);

// One index from each of `taken` equal runs, in each call.
std::vector<int64_t> ChooseVectors(int64_t calls, int64_t per_call, int64_t taken,
                                   std::mt19937_64& random);

// The mean and covariance of the vectors that a layer's weights are multiplied with: the rows of a
// matrix product's input, or the patches of a convolution's.
class InputMoments {
 public:
  // `depth` is the length of such a vector.
  InputMoments(Op op, int64_t depth, uint64_t seed);

  static int64_t BytesFor(int64_t depth) { return depth * depth * int64_t{sizeof(float)}; }

  bool is_empty() const { return rows_ == 0; }
  bool has_enough() const { return rows_ >= wanted_rows_; }
  // It takes some vectors of each call, at random.
  void Add(const at::Tensor& input);

  // These two are doubles on the host.
  at::Tensor Mean() const;
  at::Tensor Covariance() const;

 private:
  Op op_;
  int64_t wanted_rows_;
  std::mt19937_64 random_;
  int64_t rows_ = 0;
  // The sums are of the distances to this, which is near the mean, so that little cancels.
  at::Tensor origin_;
  at::Tensor sums_;
  at::Tensor products_;
};

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_INPUT_MOMENTS_H_
