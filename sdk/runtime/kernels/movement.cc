#include <memory>
#include <span>
#include <utility>

#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/kernels/strided_copy.h"

namespace tare::runtime::kernels {
namespace {

class ConcatStep : public Step {
 public:
  ConcatStep(Wiring wiring, size_t axis) : Step(std::move(wiring)), axis_(axis) {}

  Status Run() override {
    const size_t rows = Product(std::span(output().sizes).first(axis_));
    const size_t stride = output().bytes().size() / rows;
    std::byte* column = output().data;
    for (const Operand* part : inputs()) {
      const size_t length = part->bytes().size() / rows;
      CopyStrided(part->data, static_cast<ptrdiff_t>(length), column, stride, length, rows);
      column += length;
    }
    return {};
  }

 private:
  size_t axis_;
};

}  // namespace

StepOr MakeStep(const schema::Concat& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ConcatStep>(std::move(wiring), op.axis());
}

}  // namespace tare::runtime::kernels
