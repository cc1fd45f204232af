// Embeds sentences. Each line of standard input holds one sentence's token ids, and each line of
// output its embedding.
//
//   echo 101 7592 2088 102 | ./bazelw run //examples:embed -- "$PWD/minilm.tare"
//
// The model pools and normalizes, as the one that `bench/run transformers` writes does. Its
// inputs are input_ids and attention_mask, both [batch, sequence].
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "tare/tare_cc.h"

namespace {

void Check(const tare::Status& status) {
  if (status.ok()) return;
  std::cerr << "embed: " << status.message() << '\n';
  std::exit(EXIT_FAILURE);
}

template <typename T>
T Check(tare::Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

std::vector<float> Embed(tare::Context& context, const std::vector<int64_t>& ids) {
  // No weights are packed again, so there is no need to pad.
  Check(context.Resize("sequence", ids.size()));
  Check(context.SetInput("input_ids", ids));
  Check(context.SetInput("attention_mask", std::vector<int64_t>(ids.size(), 1)));
  Check(context.Run());
  std::vector<float> embedding(context.output(0)->element_count);
  Check(context.GetOutput(context.output(0)->name, embedding));
  return embedding;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: embed MODEL.tare < TOKEN_IDS\n";
    return EXIT_FAILURE;
  }
  tare::Context context = Check(tare::Context::Create(Check(tare::Model::LoadFile(argv[1]))));
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    const std::vector<int64_t> ids(std::istream_iterator<int64_t>(words), {});
    if (ids.empty() || !words.eof()) {
      Check({tare::StatusCode::kInvalidArgument, "'" + line + "' is no list of token ids"});
    }
    for (const float number : Embed(context, ids)) std::cout << number << ' ';
    std::cout << '\n';
  }
}
