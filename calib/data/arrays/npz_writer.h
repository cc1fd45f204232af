#ifndef TARE_CALIB_DATA_ARRAYS_NPZ_WRITER_H_
#define TARE_CALIB_DATA_ARRAYS_NPZ_WRITER_H_

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "calib/base/output_file.h"
#include "calib/data/dataset.h"
#include "models/graph/graph.h"
#include "sdk/base/errors.h"

namespace tare {

// Writes arrays that grow along axis 0 as a .npz file. They wait on
// disk, not in memory, and the same calls give the same bytes.
class NpzWriter {
 public:
  static Result<NpzWriter> Create(OutputFile file);

  // All rows of one name must agree on the axes after the first.
  Status Append(const std::string& name, const Array& rows,
                ElementType type = ElementType::kFloat32);
  // An array that will not grow. There may be any number of these.
  Status Add(const std::string& name, const Array& whole, ElementType type);
  Status Commit();

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  // A .npy file without a name, so that a kill leaves nothing behind.
  using Spool = std::unique_ptr<std::FILE, CloseFile>;
  struct Member {
    std::string name;
    std::vector<int64_t> shape;
    ElementType type;
    Spool spool;
  };

  // A stretch of `wholes_spool_`.
  struct Whole {
    std::string name;
    int64_t start;
    int64_t size;
  };

  explicit NpzWriter(OutputFile file) : file_(std::move(file)) {}

  Result<Spool> CreateSpool() const;
  Status WriteError() const;

  OutputFile file_;
  std::vector<Member> members_;
  Spool wholes_spool_;
  std::vector<Whole> wholes_;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_NPZ_WRITER_H_
