#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "calib/base/output_file.h"
#include "calib/data/arrays/npz_writer.h"
#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Status Write(OutputFile& file, std::string_view text) {
  return file.Write(std::as_bytes(std::span(text)));
}

int64_t CountFiles(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

TEST(OutputFileTest, AppearsWholeOrNotAtAll) {
  const fs::path path = MakeTestFolder() / "out";
  WriteBytes(path, "old");
  for (const bool commit : {false, true}) {
    OutputFile file = Must(OutputFile::Create(path));
    EXPECT_EQ(CountFiles(path.parent_path()), 1);
    Must(Write(file, "n"));
    OutputFile moved = std::move(file);
    Must(Write(moved, "ew"));
    EXPECT_EQ(ReadBytes(moved.temporary_path()), "new");
    EXPECT_EQ(ReadBytes(path), "old");
    if (commit) Must(moved.Commit());
  }
  EXPECT_EQ(ReadBytes(path), "new");
  EXPECT_EQ(CountFiles(path.parent_path()), 1);
}

TEST(OutputFileTest, KeepsLinksAndPermissions) {
  const fs::path folder = MakeTestFolder();
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  WriteBytes(folder / "real", "old");
  fs::permissions(folder / "real", kPrivate);
  fs::create_symlink("real", folder / "link");
  Must(Must(OutputFile::Create(folder / "link")).Commit());
  EXPECT_EQ(ReadBytes(folder / "real"), "");
  EXPECT_EQ(fs::status(folder / "real").permissions(), kPrivate);
}

TEST(OutputFileTest, RefusesBadPathsAtOnce) {
  const fs::path folder = MakeTestFolder();
  const std::vector<fs::path> inputs = {folder / "model"};
  WriteBytes(inputs[0], "");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const auto error = [&](const char* name) {
    return ErrorOf(OutputFile::Create(folder / name, inputs));
  };
  EXPECT_THAT(error("."), HasSubstr("is a folder"));
  EXPECT_THAT(error("missing/out"), HasSubstr("does not exist"));
  EXPECT_THAT(error("./model"), HasSubstr("is the input"));
  EXPECT_THAT(error("pipe"), HasSubstr("not a regular file"));
}

// A limit on file size stands in for a full disk.
TEST(OutputFileTest, AFailedWriteCannotBeCommitted) {
  const fs::path folder = MakeTestFolder();
  OutputFile file = Must(OutputFile::Create(folder / "out"));
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{4, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const Status status = Write(file, "too long");
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(ErrorOf(status), HasSubstr("cannot write"));
  EXPECT_THAT(ErrorOf(file.Commit()), HasSubstr("cannot write"));
  EXPECT_EQ(CountFiles(folder), 0);
}

TEST(NpzWriterTest, GrowsArraysUnderAnyName) {
  const fs::path folder = MakeTestFolder();
  const std::string name = "/head/Größe:0";
  NpzWriter writer = Must(NpzWriter::Create(Must(OutputFile::Create(folder / "out.npz"))));
  Must(writer.Append(name, {{1, 2}, {1, 2}}));
  Must(writer.Append("b", {{1}, {9}}));
  Must(writer.Append(name, {{2, 2}, {3, 4, 5, 6}}));
  EXPECT_THAT(ErrorOf(writer.Append(name, {{1, 1}, {7}})),
              HasSubstr("[1, 1] cannot follow [3, 2]"));
  EXPECT_EQ(CountFiles(folder), 0);
  Must(writer.Commit());
  EXPECT_EQ(CountFiles(folder), 1);

  const Array array = ReadNpzArray(folder / "out.npz", name);
  EXPECT_THAT(array.shape, ElementsAre(3, 2));
  EXPECT_THAT(array.values, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(ReadNpzArray(folder / "out.npz", "b").values, ElementsAre(9));
  // The first member's time and date: midnight on 1 January 1980.
  EXPECT_EQ(ReadBytes(folder / "out.npz").substr(10, 4), std::string("\0\0\x21\0", 4));
}

}  // namespace
}  // namespace tare
