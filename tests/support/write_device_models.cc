// Writes the models of model_test.py into the given folder.
#include <filesystem>
#include <fstream>

#include "tests/support/device_models.h"

namespace {

void Write(const tare::draft::Draft& model, const std::filesystem::path& path) {
  const std::vector<std::byte> file = model.ToFile();
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(file.data()), static_cast<std::streamsize>(file.size()));
}

}  // namespace

int main(int argc, char** argv) {
  const std::filesystem::path folder = argv[argc - 1];
  tare::draft::Draft model = tare::test::LinearModel();
  Write(model, folder / "linear.tare");
  Write(tare::test::RunningSumModel(), folder / "running_sum.tare");
  Write(tare::test::DecoderModel(/*capacity=*/4, /*scale=*/0), folder / "decoder.tare");

  tare::draft::Draft pair = tare::test::LinearModel();
  const uint32_t other = pair.AddInput({1}, std::nullopt);
  pair.tensors[other]->named_axes = pair.tensors[0]->named_axes;
  pair.inputs.back()->name = "other";
  Write(pair, folder / "two_inputs.tare");

  model.tensors[0]->named_axes.clear();
  Write(model, folder / "fixed_batch.tare");

  tare::draft::MeanT mean;
  mean.axes = {0};
  model.AddOutput(model.AddNode(mean, {0}, /*rank=*/1, tare::AffineParams{}));
  model.outputs.back()->name = "mean";
  Write(model, folder / "no_batch_axis.tare");

  tare::draft::Draft squares;
  const uint32_t x = squares.AddInput({1}, std::nullopt);
  const tare::draft::IntegerArithmeticT times{.function = tare::draft::IntegerFunction::Multiply};
  squares.AddOutput(squares.AddNode(times, {x, x}, /*rank=*/1, std::nullopt));
  for (const uint32_t tensor : {0, 1}) squares.SetType(tensor, tare::draft::ElementType::Int64);
  Write(squares, folder / "squares.tare");
}
