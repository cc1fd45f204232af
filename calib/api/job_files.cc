#include "calib/api/job_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "calib/api/saved_recipe.h"
#include "calib/report/page/page.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> InputsOf(const JobOptions& options) {
  return {options.model.path, options.data.path,   options.eval_data,     options.data.classes,
          options.init,       options.recipe.name, options.metric_command};
}

}  // namespace

Result<JobFiles> JobFiles::Create(const JobOptions& options) {
  if (!options.search.is_on() && !options.search.save_recipe.empty()) {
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
  if (!options.search.is_on()) return files;
  const fs::path recipe = options.search.save_recipe.empty()
                              ? fs::path(options.output.string() + ".toml")
                              : options.search.save_recipe;
  TARE_RETURN_IF_ERROR(create(files.recipe, recipe, ResultKind::kToml));
  if (MayReplace(recipe, IsUneditedSavedRecipe)) return files;
  return InvalidArgument(recipe.string() +
                         ": the search would replace this file, which it did not write; move it, "
                         "or name another with --save-recipe");
}

}  // namespace tare
