#include "sdk/ops/recurrent.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "sdk/arith/elementary.h"
#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/simd/kernels.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// One sequence of a batch, at one step.
struct RecurrentCell {
  const simd::Kernels& kernels;
  Cell cell;
  size_t units;
  const float* weights;
  // Scratch: one for each gate of each unit.
  float* sums;

  // Sets the sums of `count` gates from `first` on, to the state times the weights plus their bias.
  void Multiply(const float* state, size_t first, size_t count) const {
    const size_t width = GateCount(cell) * units;
    float* to = sums + first * units;
    kernels.multiply_floats({.a = state,
                             .rows = 1,
                             .b = weights + first * units,
                             .b_stride = width,
                             .columns = count * units,
                             .depth = units,
                             .finish = {.output = to}});
    const float* bias = weights + units * width + first * units;
#pragma omp simd
    for (size_t i = 0; i < count * units; ++i) to[i] += bias[i];
  }

  float Gate(const float* x, size_t gate, size_t i) const {
    return x[gate * units + i] + sums[gate * units + i];
  }

  void StepLstm(const float* x, const float* before, float* after, float* memory) const {
    Multiply(before, 0, 4);
#pragma omp simd
    for (size_t i = 0; i < units; ++i) {
      memory[i] = Sigmoid(Gate(x, 2, i)) * memory[i] + Sigmoid(Gate(x, 0, i)) * Tanh(Gate(x, 3, i));
      after[i] = Sigmoid(Gate(x, 1, i)) * Tanh(memory[i]);
    }
  }

  void StepGru(const float* x, const float* before, float* after) const {
    Multiply(before, 0, cell == Cell::kGru ? 3 : 2);
    float* reset = cell == Cell::kGru ? sums + 2 * units : after;
    const float* scaled = cell == Cell::kGru ? reset : before;
#pragma omp simd
    for (size_t i = 0; i < units; ++i) reset[i] = Sigmoid(Gate(x, 1, i)) * scaled[i];
    if (cell == Cell::kGruResetFirst) Multiply(reset, 2, 1);
#pragma omp simd
    for (size_t i = 0; i < units; ++i) {
      const float update = Sigmoid(Gate(x, 0, i));
      after[i] = (1 - update) * Tanh(Gate(x, 2, i)) + update * before[i];
    }
  }

  void Step(const float* x, const float* before, float* after, float* memory) const {
    if (cell == Cell::kLstm) return StepLstm(x, before, after, memory);
    if (cell != Cell::kTanh) return StepGru(x, before, after);
    Multiply(before, 0, 1);
#pragma omp simd
    for (size_t i = 0; i < units; ++i) after[i] = Tanh(Gate(x, 0, i));
  }
};

class RecurrentStep : public Step {
 public:
  RecurrentStep(Wiring wiring, const schema::Recurrent& op)
      : Step(std::move(wiring)), cell_(static_cast<Cell>(op.cell())), reverse_(op.reverse()) {}

  Result<size_t> Reshape() override { return batch() * input().sizes[2] * sizeof(float); }
  Status Bind(std::byte* scratch) override {
    sums_ = reinterpret_cast<float*>(scratch);
    return {};
  }

  Status Run() override {
    ParallelFor(batch(), 1, [this](size_t first, size_t count) {
      WithWideVectors([&] {
        for (size_t sequence = first; sequence < first + count; ++sequence) RunSequence(sequence);
      });
    });
    return {};
  }

 private:
  size_t batch() const { return input().sizes[1]; }

  float* RowOf(const Operand& tensor, size_t step, size_t sequence) const {
    return tensor.floats() + (step * batch() + sequence) * tensor.sizes[2];
  }

  void RunSequence(size_t sequence) const {
    const size_t steps = input().sizes[0];
    const RecurrentCell cell{kernels_, cell_, output().sizes[2], input(2).floats(),
                             sums_ + sequence * input().sizes[2]};
    float* memory = nullptr;
    if (cell_ == Cell::kLstm) {
      memory = RowOf(output(), steps, sequence);
      std::copy_n(RowOf(input(1), 1, sequence), cell.units, memory);
    }
    const float* before = RowOf(input(1), 0, sequence);
    for (size_t i = 0; i < steps; ++i) {
      const size_t step = reverse_ ? steps - 1 - i : i;
      float* after = RowOf(output(), step, sequence);
      cell.Step(RowOf(input(), step, sequence), before, after, memory);
      before = after;
    }
  }

  const simd::Kernels& kernels_ = simd::BestKernels();
  Cell cell_;
  bool reverse_;
  float* sums_ = nullptr;
};

}  // namespace

StepOr MakeStep(const schema::Recurrent& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<RecurrentStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
