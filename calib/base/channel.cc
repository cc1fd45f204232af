#include "calib/base/channel.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "calib/base/descriptor.h"
#include "calib/base/log_tail.h"
#include "sdk/base/errors.h"

namespace tare {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kTimeToExit{1000};
constexpr milliseconds kTimeToTerminate{200};
constexpr int kLifeCheckMs = 50;

struct Stream {
  Descriptor ours;
  Descriptor theirs;
};

// A socket, because send() can fail without raising SIGPIPE.
Result<Stream> StreamToChild() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return IoError(std::strerror(errno));
  }
  return Stream{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<Stream> StreamFromChild() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return IoError(std::strerror(errno));
  return Stream{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<pid_t> Spawn(std::vector<std::string> command, const Stream& input, const Stream& output,
                    const Stream& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.theirs.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.theirs.get(), STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT && command[0].find('/') == std::string::npos) {
    return IoError("it is not on PATH");
  }
  if (error != 0) return IoError(std::strerror(error));
  return pid;
}

std::string DescribeEnding(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
}

}  // namespace

class Channel::Child {
 public:
  Child(std::string name, pid_t pid, Descriptor input, Descriptor output, Descriptor log)
      : name_(std::move(name)),
        pid_(pid),
        input_(std::move(input)),
        output_(std::move(output)),
        log_(std::move(log)) {}

  ~Child() {
    input_.Close();
    output_.Close();
    if (!EndsWithin(kTimeToExit)) Kill();
  }

  Status Write(std::span<const std::byte> bytes, std::optional<milliseconds> patience) {
    while (failure_.ok() && !bytes.empty() && Await(input_, POLLOUT, patience)) {
      const ssize_t count =
          send(input_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count >= 0) {
        bytes = bytes.subspan(count);
      } else if (errno != EINTR && errno != EAGAIN) {
        FailAsEnded("closed its input");
      }
    }
    return failure_;
  }

  Status Read(std::span<std::byte> bytes, std::optional<milliseconds> patience) {
    while (failure_.ok() && !bytes.empty() && Await(output_, POLLIN, patience)) {
      const ssize_t count = read(output_.get(), bytes.data(), bytes.size());
      if (count > 0) {
        bytes = bytes.subspan(count);
      } else if (count == 0 || errno != EINTR) {
        FailAsEnded("closed its output");
      }
    }
    return failure_;
  }

  Result<std::string> Finish(size_t most_bytes) {
    input_.Close();
    std::string text;
    // Its own children may keep the stream open.
    for (bool ended = false; failure_.ok();) {
      pollfd request{.fd = output_.get(), .events = POLLIN};
      if (poll(&request, 1, ended ? 0 : kLifeCheckMs) > 0) {
        std::array<char, 4096> chunk{};
        const ssize_t count = read(output_.get(), chunk.data(), chunk.size());
        if (count > 0) text.append(chunk.data(), std::min<size_t>(count, most_bytes - text.size()));
        if (count == 0) output_.Close();
        if (!ended || text.size() < most_bytes) continue;
      }
      if (ended) break;
      ended = HasEnded();
    }
    if (failure_.ok() && !succeeded_) Fail(*ending_);
    if (!failure_.ok()) return failure_;
    return text;
  }

 private:
  // Returns false after recording a failure. Watches the child too, since its own
  // children may keep the stream open.
  bool Await(const Descriptor& stream, short event, std::optional<milliseconds> patience) {
    const Clock::time_point start = Clock::now();
    for (bool ended = false;; ended = HasEnded()) {
      pollfd request{.fd = stream.get(), .events = event};
      if (poll(&request, 1, ended ? 0 : kLifeCheckMs) > 0) return true;
      if (ended) return Fail(*ending_);
      if (patience && duration_cast<milliseconds>(Clock::now() - start) >= *patience) {
        return Fail(fmt::format("gave no answer for {:g} s", patience->count() / 1000.0));
      }
    }
  }

  void FailAsEnded(const std::string& otherwise) {
    Fail(EndsWithin(kTimeToExit) ? *ending_ : otherwise);
  }

  bool Fail(const std::string& what) {
    Kill();
    const std::string tail = log_.Finish();
    failure_ = IoError(fmt::format("{} {}{}{}", name_, what, tail.empty() ? "" : ":", tail));
    return false;
  }

  bool HasEnded() {
    if (ending_) return true;
    int wait_status = 0;
    const pid_t reaped = waitpid(pid_, &wait_status, WNOHANG);
    // A process that ignores SIGCHLD is not told how its children end.
    if (reaped != 0) ending_ = reaped == pid_ ? DescribeEnding(wait_status) : "ended";
    succeeded_ = reaped != 0 && wait_status == 0;
    return ending_.has_value();
  }

  bool EndsWithin(milliseconds time) {
    const Clock::time_point deadline = Clock::now() + time;
    while (!HasEnded()) {
      if (Clock::now() >= deadline) return false;
      std::this_thread::sleep_for(milliseconds(1));
    }
    return true;
  }

  // SIGTERM comes first, so that ssh restores a terminal that it prompts on.
  void Kill() {
    if (HasEnded()) return;
    kill(pid_, SIGTERM);
    if (EndsWithin(kTimeToTerminate)) return;
    kill(pid_, SIGKILL);
    while (!EndsWithin(kTimeToExit)) continue;
  }

  std::string name_;
  pid_t pid_;
  Descriptor input_;
  Descriptor output_;
  LogTail log_;
  std::optional<std::string> ending_;  // Set once the child is reaped.
  bool succeeded_ = false;
  Status failure_;
};

Result<Channel> Channel::Start(const std::vector<std::string>& command) {
  if (command.empty()) return InvalidArgument("cannot start an empty command");
  const std::string where = fmt::format("cannot start '{}'", command[0]);
  TARE_ASSIGN_OR_RETURN(Stream input, At(where, StreamToChild()));
  TARE_ASSIGN_OR_RETURN(Stream output, At(where, StreamFromChild()));
  TARE_ASSIGN_OR_RETURN(Stream log, At(where, StreamFromChild()));
  TARE_ASSIGN_OR_RETURN(const pid_t pid, At(where, Spawn(command, input, output, log)));
  return Channel(std::make_unique<Child>(std::filesystem::path(command[0]).filename().string(), pid,
                                         std::move(input.ours), std::move(output.ours),
                                         std::move(log.ours)));
}

Channel::Channel(std::unique_ptr<Child> child) : child_(std::move(child)) {}
Channel::Channel(Channel&&) noexcept = default;
Channel& Channel::operator=(Channel&&) noexcept = default;
Channel::~Channel() = default;

Status Channel::Write(std::span<const std::byte> bytes) { return child_->Write(bytes, patience_); }

Status Channel::Read(std::span<std::byte> bytes) { return child_->Read(bytes, patience_); }

Result<std::string> Channel::Finish(size_t most_bytes) { return child_->Finish(most_bytes); }

}  // namespace tare
