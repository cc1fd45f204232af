#include "sdk/runner/server.h"

#include <string_view>
#include <utility>

#include "sdk/format/shapes.h"
#include "sdk/runner/installed_memory.h"
#include "sdk/runner/latency.h"
#include "sdk/runtime/real_values.h"

namespace tare::runner {
namespace {

template <typename T>
void Append(Bytes& bytes, std::span<const T> elements) {
  bytes.insert(bytes.end(), std::as_bytes(elements).begin(), std::as_bytes(elements).end());
}

template <typename T>
Bytes BytesOf(std::span<const T> elements) {
  return {std::as_bytes(elements).begin(), std::as_bytes(elements).end()};
}

template <typename T>
std::span<const T> Elements(std::span<const std::byte> payload) {
  return {reinterpret_cast<const T*>(payload.data()), payload.size() / sizeof(T)};
}

Result<Bytes> Nothing(const Status& status) {
  if (!status.ok()) return status;
  return Bytes();
}

// One part for each input.
Result<std::vector<std::span<const float>>> SplitInputs(const Context& context,
                                                        std::span<const std::byte> payload) {
  std::span<const float> values = Elements<float>(payload);
  std::vector<std::span<const float>> parts;
  while (const tare_tensor* input = context.input(parts.size())) {
    if (values.size() < input->element_count) return Internal("the runner got too few values");
    parts.push_back(values.first(input->element_count));
    values = values.subspan(input->element_count);
  }
  return parts;
}

}  // namespace

Result<Bytes> Server::Answer(const Request& request, Bytes payload) {
  if (request.command == Command::kDescribe) {
    return BytesOf<char>(std::string_view(tare_instruction_set()));
  }
  if (request.command == Command::kLoad) return Nothing(Load(std::move(payload), request.argument));
  if (!context_) return Internal("the runner has no model");
  switch (request.command) {
    case Command::kResize:
      return Nothing(Resize(payload));
    case Command::kRun:
      return Run(*context_, payload);
    case Command::kTrace:
      return Trace(*context_, payload);
    case Command::kSelfTest:
      return Nothing(context_->SelfTest());
    case Command::kTime: {
      TARE_ASSIGN_OR_RETURN(const Latency latency, MeasureCalls(*context_, request.argument / 1e3));
      return BytesOf<Latency>({&latency, 1});
    }
    case Command::kProfile: {
      TARE_ASSIGN_OR_RETURN(const auto medians, MeasureLayers(*context_, request.argument / 1e3));
      return BytesOf<double>(medians);
    }
    default:
      return Internal("the runner does not know this request");
  }
}

Status Server::Load(Bytes file, uint32_t threads) {
  context_.reset();
  traced_.reset();
  file_ = std::move(file);
  threads_ = threads;
  TARE_ASSIGN_OR_RETURN(const Model model, Model::LoadMemory(file_, {InstalledMemory()}));
  TARE_ASSIGN_OR_RETURN(context_, Context::Create(model, threads));
  dimension_sizes_ = format::DefaultDimensionSizes(*schema::GetModel(file_.data()));
  return {};
}

Status Server::Resize(std::span<const std::byte> payload) {
  const auto sizes = Elements<uint32_t>(payload);
  if (sizes.size() != dimension_sizes_.size()) return Internal("the runner got the wrong sizes");
  const auto& names = *schema::GetModel(file_.data())->dimensions();
  std::vector<tare_dimension> dimensions;
  for (uint32_t i = 0; i < sizes.size(); ++i) {
    if (names.Get(i)->default_size() != 0)
      dimensions.push_back({names.Get(i)->name()->c_str(), sizes[i]});
  }
  TARE_RETURN_IF_ERROR(context_->Resize(dimensions));
  dimension_sizes_.assign(sizes.begin(), sizes.end());
  return {};
}

Result<Bytes> Server::Run(Context& context, std::span<const std::byte> payload) {
  TARE_ASSIGN_OR_RETURN(const auto inputs, SplitInputs(context, payload));
  for (size_t i = 0; i < inputs.size(); ++i) {
    TARE_RETURN_IF_ERROR(context.SetInput(context.input(i)->name, inputs[i]));
  }
  TARE_RETURN_IF_ERROR(context.Run());
  Bytes reply;
  for (size_t i = 0; const tare_tensor* output = context.output(i); ++i) {
    std::vector<float> values(output->element_count);
    TARE_RETURN_IF_ERROR(context.GetOutput(output->name, values));
    Append<float>(reply, values);
  }
  return reply;
}

Result<Bytes> Server::Trace(const Context& context, std::span<const std::byte> payload) {
  const schema::Model& model = *schema::GetModel(file_.data());
  if (traced_ == nullptr) {
    TARE_ASSIGN_OR_RETURN(auto loaded, runtime::LoadedModel::Load(file_, InstalledMemory()));
    TARE_ASSIGN_OR_RETURN(traced_, runtime::Program::Create(std::move(loaded), threads_));
  }
  TARE_RETURN_IF_ERROR(traced_->Resize(dimension_sizes_));
  TARE_ASSIGN_OR_RETURN(const auto inputs, SplitInputs(context, payload));
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    const uint32_t tensor = model.inputs()->Get(i)->tensor();
    runtime::WriteReal(inputs[i], *model.tensors()->Get(tensor), traced_->tensor(tensor));
  }
  Bytes reply;
  TARE_RETURN_IF_ERROR(traced_->Run(runtime::Fusion::kUnfused, [&](runtime::PlannedStep /*step*/,
                                                                   const runtime::Operand& output) {
    Append<std::byte>(reply, output.bytes());
    return Status();
  }));
  return reply;
}

}  // namespace tare::runner
