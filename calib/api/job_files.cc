#include "calib/api/job_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "calib/api/saved_recipe.h"
#include "calib/report/page/page.h"

namespace tare::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> InputsOf(const Options& options) {
  return {options.model,         options.data, options.eval_data,
          options.classes,       options.init, options.recipe.name.value_or(""),
          options.metric_command};
}

}  // namespace

Result<OutputFile> CreateOutput(const Options& options, ResultKind kind) {
  return CreateResultFile(options.output, kind, InputsOf(options));
}

Result<JobFiles> JobFiles::Create(const Options& options) {
  if (!options.searches_widths() && !options.save_recipe.empty()) {
    return InvalidArgument(
        "--save-recipe keeps the widths of a search; add --max-size or --max-drop");
  }
  const auto resolved = [](const fs::path& path) {
    std::error_code error;
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  std::vector<fs::path> taken;
  if (!options.checkpoint.empty()) taken.push_back(resolved(options.checkpoint));
  const auto create = [&](std::optional<OutputFile>& file, const fs::path& path,
                          ResultKind kind) -> Status {
    if (path.empty()) return {};
    TARE_ASSIGN_OR_RETURN(file, CreateResultFile(path, kind, InputsOf(options)));
    if (std::ranges::count(taken, resolved(path)) > 0) {
      return InvalidArgument(
          fmt::format("'{}' is named for two results; give each its own", path.string()));
    }
    taken.push_back(resolved(path));
    return {};
  };
  JobFiles files;
  TARE_RETURN_IF_ERROR(create(files.model, options.output, ResultKind::kTare));
  TARE_RETURN_IF_ERROR(create(files.report, options.report, ResultKind::kHtml));
  if (files.report && !MayReplace(options.report, page::IsReport)) {
    return InvalidArgument(
        options.report.string() +
        ": --report would replace this page, which Tare did not write; choose another name");
  }
  if (!options.searches_widths()) return files;
  const fs::path recipe = options.save_recipe.empty() ? fs::path(options.output.string() + ".toml")
                                                      : options.save_recipe;
  TARE_RETURN_IF_ERROR(create(files.recipe, recipe, ResultKind::kToml));
  if (MayReplace(recipe, IsUneditedSavedRecipe)) return files;
  return InvalidArgument(recipe.string() +
                         ": the search would replace this file, which it did not write; move it, "
                         "or name another with --save-recipe");
}

}  // namespace tare::cli
