#include "calib/api/metric_command.h"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <locale>
#include <sstream>

#include "calib/base/channel.h"
#include "calib/base/output_file.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFlag = "--metric-command";

Result<double> WriteAndRun(const std::string& program, const fs::path& path,
                           std::span<const std::byte> file) {
  TARE_ASSIGN_OR_RETURN(OutputFile output, OutputFile::Create(path));
  TARE_RETURN_IF_ERROR(output.Write(file));
  TARE_RETURN_IF_ERROR(output.Commit());
  return RunMetric(program, path);
}

}  // namespace

Result<double> RunMetric(const std::string& program, const fs::path& model) {
  constexpr size_t kMostRead = 1 << 16;
  constexpr size_t kMostQuoted = 80;
  Result<Channel> channel = Channel::Start({program, fs::absolute(model).string()});
  if (!channel.ok()) {
    return InvalidArgument(fmt::format(
        "{}: {}; give the path of one executable, such as ./score.sh, which holds any arguments",
        kFlag, channel.status().message()));
  }
  TARE_ASSIGN_OR_RETURN(const std::string printed, At(kFlag, channel->Finish(kMostRead)));
  std::istringstream words(printed);
  words.imbue(std::locale::classic());
  double number = 0;
  std::string more;
  if (words >> number && std::isfinite(number) && !(words >> more)) return number;
  return InvalidArgument(fmt::format(
      "{}: '{}' printed {:?}{}; it must print one finite number, and anything else to stderr",
      kFlag, program, printed.substr(0, kMostQuoted),
      printed.size() > kMostQuoted ? " and more" : ""));
}

Result<double> RunMetric(const std::string& program, std::span<const std::byte> file) {
  std::error_code error;
  std::string folder = (fs::temp_directory_path(error) / "tare-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) {
    return IoError(fmt::format("{}: cannot make the folder '{}': {}; set TMPDIR", kFlag, folder,
                               std::strerror(errno)));
  }
  Result<double> metric = WriteAndRun(program, fs::path(folder) / "candidate.tare", file);
  fs::remove_all(folder, error);
  return metric;
}

}  // namespace tare
