#include "sdk/runtime/tare.h"

#include <array>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "sdk/format/verify.h"
#include "sdk/runtime/named_program.h"
#include "sdk/runtime/xnnpack/library.h"

struct tare_model {
  std::shared_ptr<const tare::runtime::LoadedModel> loaded;
};

struct tare_context {
  tare::runtime::NamedProgram program;
};

namespace tare {
namespace {

// Of fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_error;

tare_status Fail(tare_status code, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return code;
}

bool NoneNull(const auto*... pointers) { return ((pointers != nullptr) && ...); }

// Runs the body of an API function.
template <typename Body>
tare_status Guard(bool has_arguments, const Body& body) noexcept {
  if (!has_arguments) return Fail(TARE_INVALID_ARGUMENT, "an argument is NULL");
  try {
    const Status status = body();
    return status.ok() ? TARE_OK : Fail(static_cast<tare_status>(status.code()), status.message());
  } catch (const std::bad_alloc&) {
    return Fail(TARE_OUT_OF_MEMORY, "out of memory");
  }
}

Status Load(format::MappedFile file, std::span<const std::byte> bytes, tare_model** model) {
  TARE_ASSIGN_OR_RETURN(const schema::Model* root, format::Verify(bytes));
  if (format::IsSimulateOnly(*root)) {
    return Unsupported(
        "it was written with --simulate-only, and has widths or weights that no device runs; use "
        "`tare run` or `tare eval` with --engine sim");
  }
  *model = new tare_model{
      std::make_shared<const runtime::LoadedModel>(runtime::LoadedModel{std::move(file), root})};
  return {};
}

Status LoadFile(const char* path, tare_model** model) {
  TARE_ASSIGN_OR_RETURN(format::MappedFile file, format::MappedFile::Open(path));
  const std::span<const std::byte> bytes = file.bytes();
  return Load(std::move(file), bytes, model);
}

const tare_tensor* Nth(std::span<const tare_tensor> tensors, size_t index) {
  return index < tensors.size() ? &tensors[index] : nullptr;
}

}  // namespace

}  // namespace tare

const char* tare_last_error(void) { return tare::last_error.data(); }

const char* tare_instruction_set(void) { return tare::runtime::xnnpack::InstructionSet(); }

tare_status tare_model_load_file(const char* path, tare_model** model) {
  return tare::Guard(tare::NoneNull(path, model),
                     [&] { return tare::At(path, tare::LoadFile(path, model)); });
}

tare_status tare_model_load_memory(const void* bytes, size_t size, tare_model** model) {
  return tare::Guard(tare::NoneNull(bytes, model), [&] {
    return tare::Load({}, {static_cast<const std::byte*>(bytes), size}, model);
  });
}

void tare_model_free(tare_model* model) { delete model; }

tare_status tare_context_create(const tare_model* model, size_t threads, tare_context** context) {
  return tare::Guard(tare::NoneNull(model, context), [&] {
    auto program = tare::runtime::NamedProgram::Create(model->loaded, threads);
    if (!program.ok()) return program.status();
    *context = new tare_context{*std::move(program)};
    return tare::Status();
  });
}

void tare_context_free(tare_context* context) { delete context; }

const tare_tensor* tare_context_input(const tare_context* context, size_t index) {
  return context == nullptr ? nullptr : tare::Nth(context->program.inputs(), index);
}

const tare_tensor* tare_context_output(const tare_context* context, size_t index) {
  return context == nullptr ? nullptr : tare::Nth(context->program.outputs(), index);
}

tare_status tare_context_resize(tare_context* context, const tare_dimension* dimensions,
                                size_t count) {
  if (context != nullptr && count == 0) return TARE_OK;
  return tare::Guard(tare::NoneNull(context, dimensions),
                     [&] { return context->program.Resize({dimensions, count}); });
}

tare_status tare_context_self_test(tare_context* context) {
  return tare::Guard(tare::NoneNull(context), [&] { return context->program.SelfTest(); });
}

tare_status tare_context_set_input(tare_context* context, const char* name, tare_type type,
                                   const void* elements, size_t count) {
  return tare::Guard(tare::NoneNull(context, name, elements),
                     [&] { return context->program.SetInput(name, type, elements, count); });
}

tare_status tare_context_run(tare_context* context) {
  return tare::Guard(tare::NoneNull(context), [&] { return context->program.Run(); });
}

tare_status tare_context_get_output(const tare_context* context, const char* name, tare_type type,
                                    void* elements, size_t count) {
  return tare::Guard(tare::NoneNull(context, name, elements),
                     [&] { return context->program.GetOutput(name, type, elements, count); });
}
