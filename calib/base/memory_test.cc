#include "calib/base/memory.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>

namespace tare {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::StartsWith;

std::string Explain(const std::exception& error) {
  return ExplainOutOfMemory(error, /*batch_size=*/64).value_or(Status()).message();
}

TEST(MemoryTest, IsTheLeastThatTheMachineAndItsGroupsAllow) {
  const std::filesystem::path root = ::testing::TempDir() + "/machine";
  const auto write = [&](const char* name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  write("proc/meminfo", "MemTotal: 90 kB\nMemFree: 10 kB\nMemAvailable: 50 kB\n");
  write("proc/self/cgroup", "4:memory:/old\n0::/jobs/mine\n");
  write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  EXPECT_EQ(AvailableHostMemory(root), 50 * 1024);

  write("sys/fs/cgroup/jobs/memory.max", "30000\n");
  write("sys/fs/cgroup/jobs/memory.stat", "anon 1000\nfile 20000\n");
  EXPECT_EQ(AvailableHostMemory(root), 29000);

  // A container sees its own group at the top.
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
  write("sys/fs/cgroup/memory/memory.stat", "rss 10\ntotal_rss 500\n");
  EXPECT_EQ(AvailableHostMemory(root), 7500);
}

TEST(MemoryTest, SaysWhoseMemoryAndKeepsTheCause) {
  for (const std::string cause :
       {"CUDA out of memory. Tried to allocate 2.00 GiB", "CUDA error: out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"}) {
    EXPECT_THAT(
        Explain(std::runtime_error(cause + "\na stack trace")),
        AllOf(StartsWith("the GPU is out of memory with batches of 64; try --batch-size 32"),
              EndsWith(cause)));
  }
  EXPECT_THAT(Explain(std::bad_alloc()), StartsWith("out of memory with batches of 64"));
  EXPECT_THAT(Explain(std::runtime_error("DefaultCPUAllocator: can't allocate memory")),
              StartsWith("out of memory with batches of 64"));
}

TEST(MemoryTest, LeavesOtherErrorsAlone) {
  for (const char* cause : {"GET was unable to find an engine to execute this computation",
                            "Cannot access data pointer of Tensor that is not allocated yet"}) {
    EXPECT_EQ(Explain(std::runtime_error(cause)), "");
  }
}

}  // namespace
}  // namespace tare
