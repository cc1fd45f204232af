#include "sdk/runtime/self_test.h"

#include <algorithm>
#include <string>
#include <vector>

#include "sdk/format/integers.h"
#include "sdk/format/self_test.h"
#include "sdk/runtime/real_values.h"

namespace tare::runtime {
namespace {

Status Failure(const std::string& where) {
  return {StatusCode::kSelfTestFailed,
          where +
              " fails the self-test, so do not trust this model on this CPU; `tare validate` "
              "shows the difference"};
}

void Fill(const schema::Tensor& tensor, const Operand& input, uint64_t seed, uint32_t index) {
  if (input.type == ElementType::kInt16) {
    std::ranges::copy(format::GenerateWideInput(seed, index, input.count(), tensor.bits()),
                      input.as<int16_t>());
    return;
  }
  const std::vector<int8_t> codes = format::GenerateInput(seed, index, input.count());
  if (input.is_float()) {
    std::ranges::transform(codes, input.floats(),
                           [](int8_t code) { return Dequantize(code, format::kFloatInputGrid); });
  } else {
    std::ranges::copy(codes, input.codes());
  }
}

uint64_t DigestOf(const Operand& output) {
  if (output.is_float()) format::UnifyNans({output.floats(), output.count()});
  return format::Digest(output.bytes());
}

float NumberAt(const schema::Tensor& tensor, const Operand& operand, size_t index) {
  if (format::HoldsIntegers(tensor)) {
    int64_t integer = 0;
    format::LoadIntegers(operand.element(index), operand.type, {&integer, 1});
    return static_cast<float>(integer);
  }
  float real = 0;
  ReadReal(operand, {&real, 1}, index);
  return real;
}

bool IsNear(std::span<const float> samples, float tolerance, const schema::Tensor& tensor,
            const Operand& output) {
  if (output.count() == 0) return samples.empty();
  for (size_t i = 0; i < samples.size(); ++i) {
    const size_t at = format::SampleIndex(i, samples.size(), output.count());
    if (!format::IsWithin(tolerance, samples[i], NumberAt(tensor, output, at))) return false;
  }
  return true;
}

void FillInputs(const schema::Model& model, const Program& program) {
  const schema::SelfTest& test = *model.self_test();
  for (uint32_t i = 0; i < model.inputs()->size(); ++i) {
    const schema::Port& port = *model.inputs()->Get(i);
    const Operand& input = program.tensor(port.tensor());
    if (format::HoldsIntegers(*model.tensors()->Get(port.tensor()))) {
      format::StoreIntegers(
          format::GenerateIntegers(test.seed(), i, input.count(), port.index_limit()), input.type,
          input.data);
    } else {
      Fill(*model.tensors()->Get(port.tensor()), input, test.seed(), i);
    }
  }
}

Status CheckRun(const schema::Model& model, Fusion fusion, Program& program) {
  const schema::SelfTest& test = *model.self_test();
  FillInputs(model, program);
  TARE_RETURN_IF_ERROR(program.Run(fusion, [&](PlannedStep step, const Operand& output) {
    const uint64_t expected = test.digests()->Get(step.last);
    if (expected == format::kNoDigest) return Status();
    uint64_t digest = DigestOf(output);
    for (const uint32_t more : format::SpanOf(model.nodes()->Get(step.last)->more_outputs()))
      digest = format::ChainDigests(digest, DigestOf(program.tensor(more)));
    return digest == expected ? Status() : Failure(Where(model, step));
  }));
  for (uint32_t i = 0; i < model.outputs()->size(); ++i) {
    const schema::Port& port = *model.outputs()->Get(i);
    const auto tolerance = port.tolerance();
    if (tolerance && !IsNear(format::SpanOf(test.output_samples()->Get(i)->values()), *tolerance,
                             *model.tensors()->Get(port.tensor()), program.tensor(port.tensor()))) {
      return Failure("output '" + port.name()->str() + "'");
    }
  }
  return {};
}

}  // namespace

Status RunSelfTest(const schema::Model& model, Program& program) {
  if (program.cache() != nullptr) program.cache()->Clear();
  Status fused = CheckRun(model, Fusion::kFused, program);
  // A fused step hides its first node's output, and so could hide a fault or blame the wrong node.
  if (program.model().plan(Fusion::kFused).size() < model.nodes()->size()) {
    TARE_RETURN_IF_ERROR(CheckRun(model, Fusion::kUnfused, program));
  }
  return fused;
}

}  // namespace tare::runtime
