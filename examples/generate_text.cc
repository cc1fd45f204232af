// Continues a text, by taking the likeliest token each time. It reads and prints token ids.
//
//   ./bazelw run //examples:generate_text -- "$PWD/smollm2.tare" 20 504 3575 282 4649 314
//
// The model is one with a key-value cache, as in docs/guides/text-generation.md.
#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tare/tare_cc.h"

namespace {

[[noreturn]] void Fail(const std::string& message) {
  std::fprintf(stderr, "generate_text: %s\n", message.c_str());
  std::exit(EXIT_FAILURE);
}

void Check(const tare::Status& status) {
  if (!status.ok()) Fail(status.message());
}

template <typename T>
T Check(tare::Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

int64_t ParseNumber(std::string_view text) {
  int64_t number = -1;
  if (std::from_chars(text.begin(), text.end(), number).ptr != text.end() || number < 0)
    Fail("'" + std::string(text) + "' is no count or token id");
  return number;
}

// Appends the tokens to the cache, and returns the likeliest one after them.
int64_t Continue(tare::Context& context, const std::vector<int64_t>& tokens,
                 std::vector<float>& logits) {
  if (context.input(0)->element_count != tokens.size())
    Check(context.Resize(context.cache()->dimension, tokens.size()));
  Check(context.SetInput(context.input(0)->name, tokens));
  if (const tare_tensor* mask = context.input(1))
    Check(context.SetInput(mask->name, std::vector<int64_t>(tokens.size(), 1)));
  Check(context.Run());

  const tare_tensor& output = *context.output(0);
  logits.resize(output.element_count);
  Check(context.GetOutput(output.name, logits));
  const auto last = logits.end() - static_cast<ptrdiff_t>(output.shape[output.rank - 1]);
  return std::max_element(last, logits.end()) - last;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) Fail("usage: generate_text MODEL.tare COUNT TOKEN...");
  tare::Context context = Check(tare::Context::Create(Check(tare::Model::LoadFile(argv[1]))));
  if (context.cache() == nullptr || context.input(0)->index_limit == 0 ||
      context.input(2) != nullptr)
    Fail("the model must be made with --kv-cache, and take token ids and at most a mask");
  std::vector<int64_t> tokens(argc - 3);
  std::transform(argv + 3, argv + argc, tokens.begin(), ParseNumber);

  // The first run takes the whole prompt, and each later one only the newest token.
  std::vector<float> logits;
  for (int64_t left = ParseNumber(argv[2]); left > 0; --left) {
    tokens = {Continue(context, tokens, logits)};
    std::printf("%" PRId64 "%c", tokens[0], left > 1 ? ' ' : '\n');
  }
}
