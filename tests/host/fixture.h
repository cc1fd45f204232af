#ifndef TARE_TESTS_HOST_FIXTURE_H_
#define TARE_TESTS_HOST_FIXTURE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "calib/api/tare_host.h"
#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {

// A small residual classifier of 6x6 images, with a batch norm, a table and a max pool.
std::filesystem::path WriteSmallNetwork();

// Images of a few patterns with noise, the same for the same seed.
class SmallBatches : public Batches {
 public:
  SmallBatches(int64_t count, unsigned seed);

  int64_t count() const override { return std::ssize(batches); }
  Result<TensorBatch> Get(int64_t epoch, int64_t index) override {
    return batches[(index + epoch) % count()];
  }
  Result<std::string> Fingerprint() override { return std::to_string(seed_); }

  std::vector<TensorBatch> batches;

 private:
  unsigned seed_;
};

class HostTest : public testing::Test {
 protected:
  HostTest();

  PreparedModel Prepare(const std::string& recipe) const;
  PreparedModel Calibrated(const std::string& recipe);
  std::string BytesOf(PreparedModel& model) const;
  // What the device's runtime gives for the model's file.
  std::vector<float> OnRuntime(PreparedModel& model, const at::Tensor& images) const;

  const std::filesystem::path folder_ = MakeTestFolder();
  const FloatModel float_model_ = Must(FloatModel::Load(WriteSmallNetwork()));
  SmallBatches training_{12, 1};
  SmallBatches held_out_{4, 2};
  const std::vector<at::Tensor> inputs_ = held_out_.batches[0].inputs;
};

std::vector<float> Values(const at::Tensor& tensor);
PointInfo PointOf(PreparedModel& model, const std::string& name);

}  // namespace tare

#endif  // TARE_TESTS_HOST_FIXTURE_H_
