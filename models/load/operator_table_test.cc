// Generates the manual's table of operators from the importers' own.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "models/onnx/operators.h"
#include "models/tflite/operators.h"

namespace tare::importing {
namespace {

std::string_view NameOf(const from_onnx::Operator& op) { return op.name; }
std::string_view NameOf(const from_tflite::Operator& op) {
  return op.custom_name.empty() ? EnumNameBuiltinOperator(op.code) : op.custom_name;
}

std::string Listed(const auto& operators, Variable variable) {
  std::set<std::string_view> names;
  for (const auto& op : operators) {
    if (op.variable == variable) names.insert(NameOf(op));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

TEST(OperatorTableTest, IsInTheManual) {
  std::string table = "| Inputs that must be constants | ONNX | TFLite |\n|---|---|---|\n";
  for (const auto& [variable, title] : {std::pair{Variable::kAll, "None"},
                                        {Variable::kFirst, "Those after the first"},
                                        {Variable::kFirstTwo, "Those after the first two"},
                                        {Variable::kAnyOne, "All but any one"},
                                        {Variable::kAllButSecond, "The second"},
                                        {Variable::kNone, "All"}}) {
    table += fmt::format("| {} | {} | {} |\n", title, Listed(from_onnx::AllOperators(), variable),
                         Listed(from_tflite::AllOperators(), variable));
  }
  std::ifstream file("docs/reference/operators.md");
  const std::string page(std::istreambuf_iterator<char>(file), {});
  EXPECT_NE(page.find(table), std::string::npos)
      << "docs/reference/operators.md needs this table:\n"
      << table;
}

}  // namespace
}  // namespace tare::importing
