#include <algorithm>
#include <cstdint>
#include <utility>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime::xnnpack {
namespace {

class MatMulStep : public OperatorStep {
 public:
  using OperatorStep::OperatorStep;

  Result<size_t> Reshape() override {
    // XNNPACK pads the second input to its kernel's tile, and takes the product in size_t.
    constexpr double kMostPadding = 64;
    const auto padded = [&](size_t back) {
      return 1 + kMostPadding / static_cast<double>(input(1).sizes.rbegin()[back]);
    };
    if (static_cast<double>(input(1).count()) * sizeof(float) * padded(0) * padded(1) >
        static_cast<double>(SIZE_MAX)) {
      return Check(xnn_status_out_of_memory);
    }
    const size_t rank = output().sizes.size();
    Sizes a = input(0).sizes;
    Sizes b = input(1).sizes;
    a.insert(a.begin(), rank - a.size(), 1);
    b.insert(b.begin(), rank - b.size(), 1);
    size_t alignment = 0;
    TARE_RETURN_IF_ERROR(Check(xnn_reshape_batch_matrix_multiply_nc_f32(
        op(), rank - 2, a.data(), b.data(), a[rank - 2], a.back(), b.back(), &scratch_bytes_,
        &alignment, pool())));
    return scratch_bytes_;
  }

  Status Bind(std::byte* scratch) override {
    scratch_ = scratch;
    return Check(xnn_setup_batch_matrix_multiply_nc_f32(op(), scratch, input(0).floats(),
                                                        input(1).floats(), output().floats()));
  }

  Status Run() override {
    // XNNPACK leaves the padding unwritten, and some kernels need it to be 0.
    std::fill_n(scratch_, scratch_bytes_, std::byte{});
    return OperatorStep::Run();
  }

 private:
  std::byte* scratch_ = nullptr;
  size_t scratch_bytes_ = 0;
};

}  // namespace

StepOr MakeStep(const schema::MatMul& /*op*/, const Layer& /*layer*/, Wiring wiring) {
  return MakeOperatorStep<MatMulStep>(std::move(wiring),
                                      Create(xnn_create_batch_matrix_multiply_nc_f32, /*flags=*/0));
}

}  // namespace tare::runtime::xnnpack
