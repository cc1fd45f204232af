#ifndef TARE_TESTS_END_TO_END_TRAINING_FIXTURE_H_
#define TARE_TESTS_END_TO_END_TRAINING_FIXTURE_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "tests/end_to_end/program.h"  // IWYU pragma: export
#include "tests/support/onnx_model.h"

namespace tare {

// Constants that are drawn first change all the weights.
inline std::filesystem::path WritePerceptron(int64_t width, int64_t drawn_first = 1) {
  return TestModel()
      .Random("unused", {drawn_first})
      .Input("x", {1, 8})
      .Random("w1", {8, width})
      .Node("MatMul", {"x", "w1"}, "first")
      .Node("Relu", {"first"}, "a")
      .Random("w2", {width, 16}, -0.5f, 0.5f)
      .Node("MatMul", {"a", "w2"}, "middle")
      .Node("Relu", {"middle"}, "b")
      .Random("w3", {16, 4}, -0.5f, 0.5f)
      .Node("MatMul", {"b", "w3"}, "last")
      .Node("Softmax", {"last"}, "y")
      .Output("y")
      .Write();
}

class TrainTest : public ProgramTest {
 protected:
  TrainTest() { WriteNpz(data_, {{"x", samples_}}); }

  Arguments Command(const char* name, const Arguments& more) const {
    Arguments all{name, model_, "--data", data_, "-o", quantized_, "--threads", "1"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  std::filesystem::path Recipe(std::string_view text) const {
    WriteBytes(folder_ / "recipe.toml", text);
    return folder_ / "recipe.toml";
  }

  // For --metric-command. The model's path is "$1".
  std::filesystem::path Script(const std::string& lines) const {
    const std::filesystem::path path = folder_ / "my metric.sh";
    WriteBytes(path, "#!/bin/sh\n" + lines + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  std::filesystem::path model_ = WritePerceptron(16);
  const Array samples_ = RandomArray({1000, 8});
  const std::filesystem::path checkpoint_ = folder_ / "model.tare.checkpoint";
};

}  // namespace tare

#endif  // TARE_TESTS_END_TO_END_TRAINING_FIXTURE_H_
