#ifndef TARE_TESTS_SUPPORT_DRAFT_H_
#define TARE_TESTS_SUPPORT_DRAFT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sdk/arith/affine.h"
#include "tests/support/draft_generated.h"  // IWYU pragma: export

// Models for tests, written without the host. The schema's tables are plain structs
// here, and nothing checks them, so a draft can hold any fault.
namespace tare::draft {

using Shape = std::vector<int32_t>;
// None for real numbers.
using Grid = std::optional<AffineParams>;

// Each function that adds a tensor returns its index.
struct Draft : ModelT {
  Draft();
  // The file must be valid.
  explicit Draft(std::span<const std::byte> file);

  // With its checksum.
  std::vector<std::byte> ToFile() const;

  // Tensor number N is called "tN", as are its port and the node that writes it.
  uint32_t AddInput(Shape shape, const Grid& grid);
  uint32_t AddConstant(ElementType type, Shape shape, std::span<const std::byte> elements);
  void AddOutput(uint32_t tensor);

  // Each axis of the output is a derived dimension, so it fits whatever the node computes.
  template <typename Operator>
  uint32_t AddNode(Operator op, std::vector<uint32_t> operands, size_t rank, const Grid& grid) {
    OpUnion any;
    any.Set(std::move(op));
    return AddAnyNode(std::move(any), std::move(operands), rank, grid);
  }

  // Multiplies the axis by a new dimension, called "dN" after its index.
  void NameAxis(uint32_t tensor, uint32_t axis, int32_t default_size);
  void SetGrid(uint32_t tensor, const Grid& grid);
  // Without scales.
  void SetType(uint32_t tensor, ElementType type);

 private:
  uint32_t AddTensor(Shape shape, const Grid& grid);
  uint32_t AddAnyNode(OpUnion op, std::vector<uint32_t> operands, size_t rank, const Grid& grid);
};

}  // namespace tare::draft

#endif  // TARE_TESTS_SUPPORT_DRAFT_H_
