#ifndef TARE_TESTS_SUPPORT_DEVICE_MODELS_H_
#define TARE_TESTS_SUPPORT_DEVICE_MODELS_H_

#include <cstddef>
#include <cstdint>

#include "tests/support/draft.h"

namespace tare::test {

// It has the operators of a classifier, from "image", [batch, 3, height, 8], to "scores".
inline constexpr const char* kVersion1 = "sdk/format/testdata/v1.tare";
// Narrow layers lead from "codes" to "exact", and float and narrow ones from "real" to "near".
inline constexpr const char* kNarrowAndFloat = "sdk/format/testdata/v1_narrow_and_float.tare";
// Resizing, slicing, the other later operators, and decoding in fixed order.
inline constexpr const char* kSamplingAndDecoding =
    "sdk/format/testdata/v1_sampling_and_decoding.tare";
// A decoder with a key-value cache: embeddings, attention, and dynamic layers of 8 and 4 bits.
inline constexpr const char* kTransformer = "sdk/format/testdata/v1_transformer.tare";

// y = [x0 + 2 x1 + 3 x2 + 10, -x0], for x of shape [batch, 3]. x has a scale of
// 0.5, and y a scale of 1 and a zero point of 5.
draft::Draft LinearModel();

// Gives "y" = "x" + "total", and keeps y + x as the next total. All are float, of shape [1], and an
// input "unused" has the dimension "d0". With `in_place` false, the next total is y itself, which
// reads the old one while it is written.
draft::Draft RunningSumModel(bool in_place = true);

// Causal attention of one head turns "x", [1, tokens, 1, kDecoderWidth], into "mixed". That is the
// query of "y", whose keys and values are twice the "d1" rows of "encoded". Its first layer doubles
// those.
inline constexpr size_t kDecoderWidth = 3;
draft::Draft DecoderModel(int32_t capacity, float scale);

// Stretches an image, and keeps its grey levels and its layout.
draft::PreprocessingT PlainPreprocessing();

// Copies "image" to "copy", so that a test can see what the preprocessing made.
draft::Draft ImageModel(const draft::Shape& shape, const draft::Grid& grid,
                        const draft::PreprocessingT& preprocessing);

// Both add a layer with zero biases, weights of 1 and a scale of 1, and return its output.
// It is in float if `x` is.
uint32_t AddFullyConnected(draft::Draft& model, uint32_t x, int32_t inputs, int32_t outputs);
// Keeps the number of channels, and the size for an odd `side`.
uint32_t AddConv(draft::Draft& model, uint32_t x, int32_t channels, int32_t groups, int32_t side);

}  // namespace tare::test

#endif  // TARE_TESTS_SUPPORT_DEVICE_MODELS_H_
