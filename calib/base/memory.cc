#include "calib/base/memory.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <new>
#include <string>
#include <string_view>
#include <utility>

namespace tare {
namespace {

namespace fs = std::filesystem;

// The number after the word `key`, or the first one. None where a file says "max".
std::optional<int64_t> ReadNumber(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct GroupFiles {
  // In a line of /proc/self/cgroup, before the group's path.
  std::string_view controller;
  const char* mount;
  const char* limit;
  // In memory.stat. It leaves out cached files, which the kernel drops when it must.
  const char* usage;
};

constexpr GroupFiles kGroupVersions[] = {
    {"::/", "sys/fs/cgroup", "memory.max", "anon"},
    {":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"},
};

}  // namespace

int64_t AvailableHostMemory(const fs::path& root) {
  int64_t available = 1024 * ReadNumber(root / "proc/meminfo", "MemAvailable:").value_or(0);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const auto& [controller, mount, limit, usage] : kGroupVersions) {
      const size_t start = line.find(controller);
      if (start == std::string::npos) continue;
      // The limits of the groups above hold too.
      for (fs::path group = line.substr(start + controller.size());; group = group.parent_path()) {
        const fs::path folder = root / mount / group;
        if (const std::optional<int64_t> most = ReadNumber(folder / limit)) {
          available =
              std::min(available, *most - ReadNumber(folder / "memory.stat", usage).value_or(0));
        }
        if (group.empty()) break;
      }
    }
  }
  for (const auto& [resource, usage] :
       {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur <= INT64_MAX) {
      available =
          std::min(available, static_cast<int64_t>(limit.rlim_cur) -
                                  1024 * ReadNumber(root / "proc/self/status", usage).value_or(0));
    }
  }
  return std::max<int64_t>(available, 0);
}

std::optional<Status> ExplainOutOfMemory(const std::exception& error, int64_t batch_size) {
  const std::string_view what = error.what();
  const std::string_view cause = what.substr(0, what.find('\n'));
  const auto says = [&](std::string_view words) { return cause.find(words) != cause.npos; };
  // The allocators of LibTorch, CUDA, cuBLAS and cuDNN share no type of exception.
  const bool on_gpu = says("CUDA out of memory") || says("CUDA error: out of memory") ||
                      says("_ALLOC_FAILED") || says("_DEVICE_ALLOCATION_FAILED");
  const bool on_host = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                       says("DefaultCPUAllocator") || says("_HOST_ALLOCATION_FAILED");
  if (!on_gpu && !on_host) return std::nullopt;

  std::string message = on_gpu ? "the GPU is out of memory" : "out of memory";
  if (batch_size > 1) {
    message += fmt::format(" with batches of {}; try --batch-size {}", batch_size, batch_size / 2);
  } else {
    message +=
        on_gpu ? "; free some of it, or use --device cpu" : "; free some, or use a smaller model";
  }
  return Status(StatusCode::kOutOfMemory, fmt::format("{}\nThe cause: {}", message, cause));
}

}  // namespace tare
