#ifndef TARE_SDK_RUNNER_PROTOCOL_H_
#define TARE_SDK_RUNNER_PROTOCOL_H_

#include <cstdint>

// How the host talks to the runner, over its standard input and output. Each
// request gets one reply; both are a header and then a payload. Numbers are
// little-endian, and the structs are laid out alike on every architecture.
//
// The tool always brings its own runner, so this needs no version.
namespace tare::runner {

enum class Command : uint32_t {
  // Replies with the name of the instruction set.
  kDescribe,
  // Takes a .tare file. The argument is the number of threads.
  kLoad,
  // Takes a uint32 for each of the model's dimensions, 0 for derived ones.
  kResize,
  // Takes all inputs, and replies with all outputs: integers as int64, and the rest as float32.
  // With the argument 1, the states are those of the last run, and not those that were sent. A
  // model with a key-value cache goes through RunSequence.
  kRun,
  // Takes what kRun does, and replies with the first output of every node and then their
  // further ones, each in its own type. Unlike kRun, it fuses no nodes.
  kTrace,
  kSelfTest,
  // Replies with a Latency. The argument is the milliseconds to measure for.
  kTime,
  // Replies with each node's median milliseconds, as a double. The argument is kTime's.
  kProfile,
  // Takes a uint32, the tokens of a prompt for MeasurePrompt. The rest is as for kTime.
  kTimePrompt,
};

struct Request {
  Command command;
  uint32_t argument;
  uint64_t payload_bytes;
};

struct Reply {
  // A StatusCode. The payload of an error is its message.
  uint64_t code;
  uint64_t payload_bytes;
};

}  // namespace tare::runner

#endif  // TARE_SDK_RUNNER_PROTOCOL_H_
