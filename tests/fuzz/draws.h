#ifndef TARE_TESTS_FUZZ_DRAWS_H_
#define TARE_TESTS_FUZZ_DRAWS_H_

#include <cstdint>
#include <memory>

#include "sdk/arith/affine.h"
#include "sdk/arith/limits.h"
#include "tests/fuzz/dice.h"
#include "tests/support/draft.h"

// A model's numbers and attributes: mostly ordinary, and sometimes next to a kernel's tile or a
// limit.
namespace tare::fuzz {

int32_t DrawSize(Dice& dice, int32_t usual_max);
float DrawReal(Dice& dice);
float DrawRatio(Dice& dice, const RatioLimits& limits, float usual);
AffineParams DrawGrid(Dice& dice, float scale, int32_t bits);
float DrawScale(Dice& dice);
int32_t DrawBits(Dice& dice);
uint8_t DrawFunction(Dice& dice);
// May be null.
std::unique_ptr<draft::Bounds> DrawBounds(Dice& dice);
std::unique_ptr<draft::Window> DrawWindow(Dice& dice);

}  // namespace tare::fuzz

#endif  // TARE_TESTS_FUZZ_DRAWS_H_
