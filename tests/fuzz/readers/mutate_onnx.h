#ifndef TARE_TESTS_FUZZ_READERS_MUTATE_ONNX_H_
#define TARE_TESTS_FUZZ_READERS_MUTATE_ONNX_H_

#include <optional>
#include <string>
#include <string_view>

#include "tests/fuzz/dice.h"

// A change of length spoils a protocol buffer, so these work on its fields. Both give nothing for
// bytes that are no model.
namespace tare::fuzz {

std::optional<std::string> MutateOnnx(std::string_view bytes, Dice& dice);

// Makes one node of the second model, with its constants, read the output of the first.
std::optional<std::string> GraftOnnx(std::string_view bytes, std::string_view donor_bytes,
                                     Dice& dice);

}  // namespace tare::fuzz

#endif  // TARE_TESTS_FUZZ_READERS_MUTATE_ONNX_H_
