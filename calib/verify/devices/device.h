#ifndef TARE_CALIB_VERIFY_DEVICES_DEVICE_H_
#define TARE_CALIB_VERIFY_DEVICES_DEVICE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "calib/verify/devices/targets.h"
#include "models/graph/shape.h"
#include "sdk/runner/latency.h"
#include "sdk/runner/protocol.h"

namespace tare {

// The runner on one target. sdk/runner/protocol.h describes each call.
class Device {
 public:
  static Result<Device> Start(const TargetCpu& target, std::chrono::milliseconds patience);

  const std::string& instruction_set() const { return instruction_set_; }

  // `file` must be verified.
  Status Load(std::span<const std::byte> file, int threads);
  // Dimensions that `sizes` lacks get their default size.
  Status Resize(const DimSizes& sizes);
  Result<std::vector<std::byte>> Run(std::span<const std::byte> inputs, bool keeps_states = false);
  Result<std::vector<std::byte>> Trace(std::span<const std::byte> inputs);
  Status SelfTest();
  Result<runner::Latency> TimePrompt(uint32_t tokens, double seconds);
  Result<runner::Latency> Time(double seconds);
  Result<std::vector<double>> Profile(double seconds);

 private:
  struct Dimension {
    std::string name;
    int32_t default_size;
  };

  explicit Device(Channel channel) : channel_(std::move(channel)) {}

  template <typename T>
  Result<std::vector<T>> Ask(runner::Command command, std::span<const std::byte> payload = {},
                             uint32_t argument = 0);
  // For a command that measures for so long.
  template <typename T>
  Result<std::vector<T>> Measure(runner::Command command, double seconds, size_t expected_count,
                                 std::span<const std::byte> payload = {});

  Channel channel_;
  std::optional<std::chrono::milliseconds> patience_;
  std::string instruction_set_;
  std::vector<Dimension> dimensions_;
  size_t layer_count_ = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVICES_DEVICE_H_
