// CI also runs these under ThreadSanitizer.
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <latch>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tare/tare_cc.h"
#include "tests/support/device_models.h"
#include "tests/support/results.h"

namespace tare::test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

constexpr int kThreads = 4;

// How many more threads the runtime may start.
std::atomic<int> threads_left = 1 << 20;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" decltype(pthread_create) __real_pthread_create;
extern "C" int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                     void* (*body)(void*), void* argument) {
  return threads_left-- > 0 ? __real_pthread_create(thread, attributes, body, argument) : EAGAIN;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void OnEachThread(const auto& body) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < kThreads; ++i) threads.emplace_back(body, i);
}

// First, so that the threads also race to study the CPU.
TEST(ThreadsTest, ModelsLoadAtOnce) {
  OnEachThread([](int /*thread*/) {
    EXPECT_EQ(ErrorOf(Must(Context::Create(Must(Model::LoadFile(kVersion1)))).SelfTest()),
              "(no error)");
  });
}

// The self-test compares every layer with the simulator.
TEST(ThreadsTest, ContextsOfOneModelAreMadeAndRunAtOnce) {
  for (const char* path : {kVersion1, kNarrowAndFloat, kSamplingAndDecoding, kTransformer}) {
    const Model model = Must(Model::LoadFile(path));
    OnEachThread([&](int thread) {
      for (int round = 0; round < 3; ++round) {
        Context context = Must(Context::Create(model, /*threads=*/1 + thread % 2));
        EXPECT_EQ(ErrorOf(context.SelfTest()), "(no error)");
      }
    });
  }
}

// Wide enough for Tare's own convolution, on a CPU that takes it.
TEST(ThreadsTest, ContextsKeepTheirOwnSizesAndOutliveTheModel) {
  constexpr int32_t kChannels = 16;
  draft::Draft draft;
  const uint32_t x = draft.AddInput({1, 1, 1, kChannels}, AffineParams{});
  draft.NameAxis(x, 0, 1);
  draft.AddOutput(AddConv(draft, x, kChannels, /*groups=*/1, /*side=*/3));
  const std::vector<std::byte> file = draft.ToFile();

  std::optional<Model> model = Must(Model::LoadMemory(file));
  std::vector<Context> contexts;
  for (int i = 0; i < kThreads; ++i) contexts.push_back(Must(Context::Create(*model, 2)));
  OnEachThread([&](int thread) {
    if (thread == 0) model.reset();
    Context context = std::move(contexts[thread]);
    for (size_t batch = 1 + thread; batch < 100; batch *= 2) {
      std::vector values(batch * kChannels, static_cast<float>(thread));
      Must(context.Resize("d0", batch));
      Must(context.SetInput("t0", values));
      Must(context.Run());
      Must(context.GetOutput("t3", values));
      EXPECT_THAT(values, Each(kChannels * thread));
    }
  });
}

TEST(ThreadsTest, AThreadThatCannotStartIsAnError) {
  const Model model = Must(Model::LoadFile(kVersion1));
  for (const int left : {0, 1, 2}) {
    const int before = threads_left.exchange(left);
    EXPECT_THAT(ErrorOf(Context::Create(model, 4)), HasSubstr("cannot start 4 threads"));
    threads_left = before;
  }
}

TEST(ThreadsTest, EachThreadHasItsOwnLastError) {
  std::latch all_failed(kThreads);
  OnEachThread([&](int thread) {
    const std::string path = "absent" + std::to_string(thread);
    tare_model* model = nullptr;
    EXPECT_EQ(tare_model_load_file(path.c_str(), nullptr, &model), TARE_IO_ERROR);
    all_failed.arrive_and_wait();
    EXPECT_THAT(tare_last_error(), HasSubstr(path));
  });
}

}  // namespace
}  // namespace tare::test
