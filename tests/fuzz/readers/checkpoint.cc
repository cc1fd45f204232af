#include "calib/qat/checkpoint/checkpoint.h"

#include "tests/fuzz/readers/readers.h"

namespace tare::fuzz {

Result<Verdict> ExerciseCheckpoint(const std::filesystem::path& file) {
  // That of the corpus.
  const Origin origin = {"model", "data", "seed = 0\n[weights]\nbits = 4\n"};
  const Result<Checkpoint> checkpoint = ReadCheckpoint(file, origin);
  if (!checkpoint.ok()) return Refused(checkpoint.status());
  TARE_RETURN_IF_ERROR(WriteCheckpoint(*checkpoint, file));
  TARE_RETURN_IF_ERROR(ReadCheckpoint(file, origin).status());
  return Verdict::kRead;
}

}  // namespace tare::fuzz
