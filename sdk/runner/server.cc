#include "sdk/runner/server.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <variant>

#include "sdk/format/integers.h"
#include "sdk/format/shapes.h"
#include "sdk/runner/installed_memory.h"
#include "sdk/runner/latency.h"
#include "sdk/runner/sequence.h"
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
std::span<const T> ViewAs(std::span<const std::byte> payload) {
  return {reinterpret_cast<const T*>(payload.data()), payload.size() / sizeof(T)};
}

Result<Bytes> Nothing(const Status& status) {
  if (!status.ok()) return status;
  return Bytes();
}

// One part for each input.
Result<std::vector<Elements>> SplitInputs(const Context& context,
                                          std::span<const std::byte> payload) {
  std::vector<Elements> parts;
  while (const tare_tensor* input = context.input(parts.size())) {
    const auto bytes = std::visit(
        [](auto& held) { return std::span<std::byte>(std::as_writable_bytes(std::span(held))); },
        parts.emplace_back(RoomFor(*input)));
    if (payload.size() < bytes.size()) return Internal("the runner got too few values");
    std::ranges::copy(payload.first(bytes.size()), bytes.begin());
    payload = payload.subspan(bytes.size());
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
      return Run(*context_, payload, /*keeps_states=*/request.argument == 1);
    case Command::kTrace:
      return Trace(*context_, payload);
    case Command::kSelfTest:
      return Nothing(context_->SelfTest());
    case Command::kTimePrompt: {
      if (payload.size() != sizeof(uint32_t)) return Internal("the runner got no prompt length");
      TARE_ASSIGN_OR_RETURN(
          const Latency latency,
          MeasurePrompt(*context_, ViewAs<uint32_t>(payload)[0], request.argument / 1e3));
      return BytesOf<Latency>({&latency, 1});
    }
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
  const auto sizes = ViewAs<uint32_t>(payload);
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

Result<Bytes> Server::Run(Context& context, std::span<const std::byte> payload, bool keeps_states) {
  TARE_ASSIGN_OR_RETURN(const auto inputs, SplitInputs(context, payload));
  Bytes reply;
  if (context.cache() != nullptr) {
    TARE_ASSIGN_OR_RETURN(const auto outputs, RunSequence(context, inputs));
    for (const Elements& output : outputs)
      std::visit([&]<typename T>(const std::vector<T>& held) { Append<T>(reply, held); }, output);
    return reply;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (keeps_states && context.input(i)->tied_to != nullptr) continue;
    const auto set = [&](const auto& held) {
      return context.SetInput(context.input(i)->name, held);
    };
    TARE_RETURN_IF_ERROR(std::visit(set, inputs[i]));
  }
  TARE_RETURN_IF_ERROR(context.Run());
  for (size_t i = 0; const tare_tensor* output = context.output(i); ++i) {
    const auto get = [&]<typename T>(std::vector<T> held) {
      Status status = context.GetOutput(output->name, held);
      Append<T>(reply, held);
      return status;
    };
    TARE_RETURN_IF_ERROR(std::visit(get, RoomFor(*output)));
  }
  return reply;
}

Result<Bytes> Server::Trace(const Context& context, std::span<const std::byte> payload) {
  if (traced_ == nullptr) {
    TARE_ASSIGN_OR_RETURN(auto loaded, runtime::LoadedModel::Load(file_, InstalledMemory()));
    TARE_ASSIGN_OR_RETURN(traced_, runtime::Program::Create(std::move(loaded), threads_));
  }
  const schema::Model& model = traced_->model().root();
  TARE_RETURN_IF_ERROR(traced_->Resize(dimension_sizes_));
  TARE_ASSIGN_OR_RETURN(const auto inputs, SplitInputs(context, payload));
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    const uint32_t tensor = model.inputs()->Get(i)->tensor();
    const runtime::Operand& operand = traced_->tensor(tensor);
    if (const auto* integers = std::get_if<std::vector<int64_t>>(&inputs[i])) {
      format::StoreIntegers(*integers, operand.type, operand.data);
    } else {
      runtime::WriteReal(std::get<std::vector<float>>(inputs[i]), operand);
    }
  }
  Bytes reply;
  Bytes later;
  TARE_RETURN_IF_ERROR(traced_->Run(
      runtime::Fusion::kUnfused, [&](runtime::PlannedStep step, const runtime::Operand& output) {
        Append<std::byte>(reply, output.bytes());
        for (const uint32_t more : format::SpanOf(model.nodes()->Get(step.last)->more_outputs()))
          Append<std::byte>(later, traced_->tensor(more).bytes());
        return Status();
      }));
  Append<std::byte>(reply, later);
  return reply;
}

}  // namespace tare::runner
