// This program has a tare_cc_library, and the whole runtime for other models.
#include "tests/rules/classifier.h"
#include "tests/support/device_models.h"
#include "tests/support/results.h"

namespace tare::test {
namespace {

TEST(AllKernelsTest, EmbeddedAndOtherModelsGiveTheSimulatorsBytes) {
  Must(Must(Context::Create(Must(classifier::Load()))).SelfTest());
  for (const char* path : {kNarrowAndFloat, kSamplingAndDecoding, kTransformer}) {
    Must(Must(Context::Create(Must(Model::LoadFile(path)))).SelfTest());
  }
}

}  // namespace
}  // namespace tare::test
