#ifndef TARE_SDK_RUNNER_SERVER_H_
#define TARE_SDK_RUNNER_SERVER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sdk/runner/protocol.h"
#include "sdk/runtime/program.h"
#include "tare/tare_cc.h"

namespace tare::runner {

using Bytes = std::vector<std::byte>;

// Answers requests. All but a trace go through the public API, as an app's calls do.
class Server {
 public:
  Result<Bytes> Answer(const Request& request, Bytes payload);

 private:
  Status Load(Bytes file, uint32_t threads);
  Status Resize(std::span<const std::byte> payload);
  Result<Bytes> Run(Context& context, std::span<const std::byte> payload, bool keeps_states);
  Result<Bytes> Trace(const Context& context, std::span<const std::byte> payload);

  Bytes file_;
  std::optional<Context> context_;
  // Made by the first trace.
  std::unique_ptr<runtime::Program> traced_;
  size_t threads_ = 1;
  std::vector<size_t> dimension_sizes_;
};

}  // namespace tare::runner

#endif  // TARE_SDK_RUNNER_SERVER_H_
