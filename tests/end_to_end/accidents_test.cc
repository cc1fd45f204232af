// Whatever befalls a command, the results of earlier ones stay whole.
#include <iterator>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::AnyOf;
using testing::HasSubstr;

class AccidentsTest : public ProgramTest {
 protected:
  AccidentsTest() { WriteNpz(data_, {{"x", RandomArray({64, 64})}}); }

  Arguments Command(const std::string& name, const fs::path& output) const {
    return {name, model_, "--data", data_, "-o", output};
  }

  // In the script, "$@" is the command.
  static Outcome InShell(const std::string& script, Arguments arguments) {
    arguments.insert(arguments.begin(), {"-c", script, "bash", kTare});
    return Start("/bin/bash", arguments);
  }

  int64_t CountFiles() const { return std::distance(fs::directory_iterator(folder_), {}); }

  const fs::path model_ = TestModel()
                              .Input("x", {1, 64})
                              .Random("w", {64, 64})
                              .Node("MatMul", {"x", "w"}, "y")
                              .Output("y")
                              .Write();
};

TEST_F(AccidentsTest, AFullDiskLeavesEachEarlierResult) {
  const fs::path exported = folder_ / "model.onnx";
  for (const auto& [command, output] : {std::pair{Command("calibrate", quantized_), quantized_},
                                        {Command("train", quantized_), quantized_},
                                        {Command("run", outputs_), outputs_},
                                        {{"export", quantized_, "-o", exported}, exported}}) {
    TareJson(command);
    const std::string earlier = ReadBytes(output);
    const int64_t files = CountFiles();
    // No file may pass 2 KiB.
    const Outcome outcome = InShell("ulimit -f 2; exec \"$@\"", command);
    EXPECT_EQ(outcome.status, 2) << command[0];
    EXPECT_THAT(outcome.err, HasSubstr("cannot write '" + output.string()));
    EXPECT_TRUE(ReadBytes(output) == earlier) << command[0];
    EXPECT_EQ(CountFiles(), files) << command[0];
  }
}

TEST_F(AccidentsTest, TheWorkGoesOnWhenNobodyReadsItsMessages) {
  TareJson(Command("train", quantized_));
  const std::string wanted = ReadBytes(quantized_);
  for (const char* script :
       {"exec 3> >(:); wait $!; exec \"$@\" >&3 2>&3", "exec \"$@\" >/dev/full 2>&1"}) {
    fs::remove(quantized_);
    EXPECT_EQ(InShell(script, Command("train", quantized_)).status, 2) << "the summary is lost";
    EXPECT_TRUE(ReadBytes(quantized_) == wanted) << script;
  }
}

TEST_F(AccidentsTest, ASignalAtAnyMomentLeavesTheOldFileOrTheNew) {
  Arguments earlier = Command("calibrate", quantized_);
  earlier.insert(earlier.end(), {"--samples", "2"});
  TareJson(earlier);
  const std::string old_file = ReadBytes(quantized_);
  TareJson(Command("calibrate", quantized_));
  const std::string new_file = ReadBytes(quantized_);
  ASSERT_FALSE(old_file == new_file);
  for (const std::string signal : {"INT", "KILL"}) {
    for (const char* seconds : {"0.2", "0.5", "0.8", "1.1"}) {
      WriteBytes(quantized_, old_file);
      InShell("timeout --foreground -s " + signal + " " + seconds + " \"$@\"; true",
              Command("calibrate", quantized_));
      EXPECT_THAT(ReadBytes(quantized_), AnyOf(old_file, new_file)) << signal << seconds;
    }
  }
}

TEST_F(AccidentsTest, TwoRunsAtOnceBothFinish) {
  TareJson(Command("calibrate", quantized_));
  const std::string alone = ReadBytes(quantized_);
  fs::remove(quantized_);
  EXPECT_EQ(InShell("\"$@\" & \"$@\" && wait $!", Command("calibrate", quantized_)).status, 0);
  EXPECT_TRUE(ReadBytes(quantized_) == alone);
  EXPECT_EQ(CountFiles(), 2);
}

TEST_F(AccidentsTest, ASecondTrainingLeavesTheCheckpointOfTheFirstAlone) {
  const fs::path checkpoint = quantized_.string() + ".checkpoint";
  Arguments endless = Command("train", quantized_);
  endless.insert(endless.end(), {"--epochs", "100000"});
  Outcome second;
  const Outcome first = Start(kTare, endless, {checkpoint, [&](pid_t process) {
                                                 second = Tare(Command("train", quantized_));
                                                 kill(process, SIGINT);
                                               }});
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("another run is using this file"));
  EXPECT_THAT(first.out, HasSubstr("Stopped after"));
  EXPECT_TRUE(fs::exists(checkpoint));
}

TEST_F(AccidentsTest, ABadOutputIsRefusedBeforeTheDataIsRead) {
  fs::create_symlink(model_, folder_ / "link.tare");
  fs::remove(data_);
  for (const char* command : {"calibrate", "train"}) {
    // Not even root can make a file in /proc.
    for (const auto& [output, why] :
         {std::pair<fs::path, const char*>{"/proc/model.tare", "cannot write"},
          {folder_ / "gone/model.tare", "does not exist"},
          {folder_, "it is a folder"},
          {folder_ / "link.tare", "it is the input"}}) {
      EXPECT_THAT(Refusal(Command(command, output)), HasSubstr(why));
    }
  }
}

}  // namespace
}  // namespace tare
