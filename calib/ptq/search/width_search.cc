#include "calib/ptq/search/width_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "calib/base/text.h"
#include "calib/ptq/calibration.h"
#include "calib/ptq/search/width_table.h"
#include "models/quant/precision.h"

namespace tare::search {
namespace {

class Search {
 public:
  Search(const Recipe& recipe, const WidthTable& table, CandidateBuilder& builder)
      : recipe_(recipe), table_(table), builder_(builder), narrowest_(table.choices().size()) {}

  int64_t built() const { return built_; }

  Result<Candidate> BestWithin(int64_t bytes) {
    TARE_RETURN_IF_ERROR(CheckIsPossible(bytes));
    // Layers' errors only roughly add up, so the runners-up are measured too, if that is quick.
    const size_t wanted = recipe_.calibration.refines() ? 1 : 3;
    std::vector<Assignment> tried;
    for (int64_t allowed = bytes; finalists_ < wanted;) {
      TARE_ASSIGN_OR_RETURN(const auto assignment, table_.BestWithin(allowed, tried));
      if (!assignment) break;
      tried.push_back(*assignment);
      TARE_ASSIGN_OR_RETURN(const int64_t size, Consider(*assignment, bytes));
      // The table was wrong by that much.
      if (size > bytes) allowed = table_.FileBytes(*assignment) - (size - bytes);
    }
    for (int32_t bits = kDeviceBits; bits >= kFewestBits; --bits) {
      const Assignment uniform = Uniform(table_.choices(), bits);
      if (table_.FileBytes(uniform) > bytes + Slack()) continue;
      if (std::ranges::count(tried, uniform) > 0) break;
      TARE_ASSIGN_OR_RETURN(const int64_t size, Consider(uniform, bytes));
      if (size <= bytes) break;
    }
    if (!best_) {
      TARE_ASSIGN_OR_RETURN(const int64_t size, Consider(narrowest_, bytes));
      if (size > bytes) return TooSmall(bytes, size);
    }
    return *std::move(best_);
  }

  // By bisection of the size, from that of `largest` down.
  Result<Found> SmallestWithin(double drop, Candidate largest) {
    constexpr double kCloseEnough = 1.015;
    TARE_ASSIGN_OR_RETURN(const double least, builder_.Drop(largest));
    if (least > drop) {
      return InvalidArgument(fmt::format(
          "--max-drop {:g} is out of reach: the largest model that is allowed, of {} bytes, loses "
          "{:.4g} points; allow that many, or try {}wider activations or some layers in float",
          drop, largest.file.size(), std::ceil(least * 1e3) / 1e3,
          recipe_.calibration.refines() ? "" : "--recipe best, "));
    }
    Found found{std::move(largest), least};
    auto passes = static_cast<double>(found.candidate.file.size());
    // Just short of the narrowest, so that the last step may reach it.
    double fails = static_cast<double>(table_.FileBytes(narrowest_)) / kCloseEnough;
    std::vector<Assignment> failed;
    while (passes > fails * kCloseEnough * (1 + 1e-9)) {
      const double size =
          std::max(std::sqrt(passes * fails), static_cast<double>(table_.FileBytes(narrowest_)));
      TARE_ASSIGN_OR_RETURN(const auto best, table_.BestWithin(std::llround(size)));
      const Assignment assignment = best.value_or(narrowest_);
      TARE_ASSIGN_OR_RETURN(const bool is_within, std::ranges::count(failed, assignment) > 0
                                                      ? false
                                                      : Try(assignment, drop, found));
      if (is_within) {
        passes = static_cast<double>(table_.FileBytes(assignment));
      } else {
        fails = size;
        failed.push_back(assignment);
      }
    }
    return found;
  }

  Result<Candidate> Build(const Assignment& assignment) {
    ++built_;
    return builder_.Build(WithWidths(recipe_, table_.choices(), assignment));
  }

 private:
  // By which the table may miss a file's size.
  int64_t Slack() const { return 256 + 64 * std::ssize(table_.choices()); }

  static Status TooSmall(int64_t bytes, int64_t smallest) {
    return InvalidArgument(fmt::format(
        "--max-size {} is out of reach: with its narrowest weights the file has {} bytes ({}); "
        "allow at least that",
        bytes, smallest, FormatBytes(smallest)));
  }

  Status CheckIsPossible(int64_t bytes) {
    if (table_.FileBytes(narrowest_) <= bytes) return {};
    TARE_ASSIGN_OR_RETURN(
        const Candidate smallest,
        builder_.Build(WithWidths(WithoutRefinement(recipe_), table_.choices(), narrowest_)));
    return std::ssize(smallest.file) > bytes ? TooSmall(bytes, std::ssize(smallest.file))
                                             : Status();
  }

  // Keeps it if it fits and is the best yet. Returns its size.
  Result<int64_t> Consider(const Assignment& assignment, int64_t bytes) {
    TARE_ASSIGN_OR_RETURN(Candidate candidate, Build(assignment));
    const int64_t size = std::ssize(candidate.file);
    if (size > bytes) return size;
    ++finalists_;
    TARE_ASSIGN_OR_RETURN(const double score, builder_.Score(candidate));
    if (!best_ || score > best_score_) {
      best_ = std::move(candidate);
      best_score_ = score;
    }
    return size;
  }

  Result<bool> Try(const Assignment& assignment, double drop, Found& found) {
    TARE_ASSIGN_OR_RETURN(Candidate candidate, Build(assignment));
    TARE_ASSIGN_OR_RETURN(const double lost, builder_.Drop(candidate));
    if (lost > drop) return false;
    if (candidate.file.size() < found.candidate.file.size()) found = {std::move(candidate), lost};
    return true;
  }

  const Recipe& recipe_;
  const WidthTable& table_;
  CandidateBuilder& builder_;
  Assignment narrowest_;
  int64_t built_ = 0;
  size_t finalists_ = 0;
  std::optional<Candidate> best_;
  double best_score_ = 0;
};

Assignment Widest(const std::vector<Choice>& choices) { return Uniform(choices, kMostBits); }

Result<WidthTable> MeasureTable(const Graph& float_graph, const Recipe& recipe,
                                CalibrationData& data, CandidateBuilder& builder) {
  TARE_ASSIGN_OR_RETURN(const Graph placed, Place(float_graph, recipe));
  const std::vector<Choice> choices = FindChoices(placed, recipe);
  if (choices.empty()) {
    return InvalidArgument(
        "no layer's width is left to choose: the model has no quantized weights, or the recipe "
        "fixes them all; remove its rules about weights.bits, or give them candidates");
  }
  TARE_ASSIGN_OR_RETURN(Candidate widest, builder.Build(WithWidths(WithoutRefinement(recipe),
                                                                   choices, Widest(choices))));
  return WidthTable::Measure(*widest.model, std::ssize(widest.file), recipe, data);
}

}  // namespace

Result<Found> SearchWidths(const Graph& float_graph, const Recipe& recipe, const Budget& budget,
                           CalibrationData& data, CandidateBuilder& builder) {
  TARE_ASSIGN_OR_RETURN(const WidthTable table, MeasureTable(float_graph, recipe, data, builder));
  Search search(recipe, table, builder);
  Found found;
  TARE_ASSIGN_OR_RETURN(found.candidate, budget.bytes ? search.BestWithin(*budget.bytes)
                                                      : search.Build(Widest(table.choices())));
  if (budget.drop) {
    TARE_ASSIGN_OR_RETURN(found, search.SmallestWithin(*budget.drop, std::move(found.candidate)));
  }
  found.candidates_built = search.built();
  return found;
}

}  // namespace tare::search
