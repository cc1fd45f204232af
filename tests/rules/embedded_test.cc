#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "sdk/format/mapped_file.h"
#include "tests/rules/embedded_preset.h"
#include "tests/rules/embedded_trained.h"
#include "tests/support/results.h"

namespace tare {
namespace {

namespace preset = models::preset;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

template <typename Port>
concept HasCodes = requires { typename Port::Codes; };

template <typename Port, typename Buffer>
concept Takes = requires(Context& context, Buffer& buffer) { Port::Set(context, buffer); };

static_assert(Takes<preset::InputX, std::array<float, 3 * 8 * 8>>);
static_assert(Takes<preset::InputX, std::array<int8_t, 3 * 8 * 8>>);
static_assert(!Takes<preset::InputX, std::array<float, 8 * 8>>);
static_assert(!Takes<preset::InputX, std::array<uint8_t, 3 * 8 * 8>>);
static_assert(HasCodes<preset::OutputLogits> && !HasCodes<embedded_trained::OutputLogits>);

template <typename Port>
void ExpectDescribes(const tare_tensor& tensor) {
  EXPECT_STREQ(Port::kName, tensor.name);
  EXPECT_EQ(Port::kType, tensor.type);
  EXPECT_THAT(Port::kShape, ElementsAreArray(tensor.shape, tensor.rank));
  EXPECT_EQ(Port::kElementCount, tensor.element_count);
  if constexpr (HasCodes<Port>) {
    EXPECT_EQ(Port::kScale, tensor.scale);
    EXPECT_EQ(Port::kZeroPoint, tensor.zero_point);
  }
}

TEST(EmbeddedTest, HoldsTheFileAligned) {
  const format::MappedFile file = Must(format::MappedFile::Open("tests/rules/preset.tare"));
  EXPECT_TRUE(std::ranges::equal(preset::File(), file.bytes()));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(preset::File().data()) % 64, 0);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(embedded_trained::File().data()) % 64, 0);
}

TEST(EmbeddedTest, DescribesPortsAsTheRuntimeDoes) {
  EXPECT_THAT(preset::InputX::kShape, ElementsAre(1, 3, 8, 8));
  const Context codes = Must(Context::Create(Must(preset::Load())));
  ExpectDescribes<preset::InputX>(*codes.input(0));
  ExpectDescribes<preset::OutputLogits>(*codes.output(0));
  const Context floats = Must(Context::Create(Must(embedded_trained::Load())));
  ExpectDescribes<embedded_trained::OutputLogits>(*floats.output(0));
}

TEST(EmbeddedTest, CodesAndValuesGiveTheSameResult) {
  using In = preset::InputX;
  using Out = preset::OutputLogits;
  In::Codes codes;
  std::iota(codes.begin(), codes.end(), -100);
  In::Values values;
  std::ranges::transform(codes, values.begin(),
                         [](int8_t code) { return (code - In::kZeroPoint) * In::kScale; });

  Context context = Must(Context::Create(Must(preset::Load())));
  Out::Values from_values;
  Must(In::Set(context, values));
  Must(context.Run());
  Must(Out::Get(context, from_values));

  context = Must(Context::Create(Must(preset::Load())));
  Out::Codes from_codes;
  Must(In::Set(context, codes));
  Must(context.Run());
  Must(Out::Get(context, from_codes));
  for (size_t i = 0; i < Out::kElementCount; ++i) {
    EXPECT_EQ(std::lround(from_values[i] / Out::kScale) + Out::kZeroPoint, from_codes[i]) << i;
  }
}

}  // namespace
}  // namespace tare
