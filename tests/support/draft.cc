#include "tests/support/draft.h"

#include <bit>
#include <memory>

#include "sdk/format/checksum.h"
#include "sdk/format/reader.h"

namespace tare::draft {
namespace {

template <typename Table>
Table& Append(std::vector<std::unique_ptr<Table>>& tables) {
  return *tables.emplace_back(std::make_unique<Table>());
}

std::string Numbered(char letter, size_t number) { return letter + std::to_string(number); }

void AppendPort(std::vector<std::unique_ptr<PortT>>& ports, uint32_t tensor) {
  PortT& port = Append(ports);
  port.name = Numbered('t', tensor);
  port.tensor = tensor;
}

}  // namespace

Draft::Draft() { header = std::make_unique<Header>(/*checksum=*/0, format::kVersion); }

Draft::Draft(std::span<const std::byte> file) { GetModel(file.data())->UnPackTo(this); }

std::vector<std::byte> Draft::ToFile() const {
  flatbuffers::FlatBufferBuilder builder;
  FinishModelBuffer(builder, Model::Pack(builder, this));
  const auto built = std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()));
  std::vector<std::byte> file(built.begin(), built.end());
  format::Seal(file);
  return file;
}

uint32_t Draft::AddInput(Shape shape, const Grid& grid) {
  const uint32_t index = AddTensor(std::move(shape), grid);
  AppendPort(inputs, index);
  return index;
}

uint32_t Draft::AddConstant(ElementType type, Shape shape, std::span<const std::byte> elements) {
  const uint32_t index = AddTensor(std::move(shape), std::nullopt);
  SetType(index, type);
  TensorT& tensor = *tensors[index];

  tensor.buffer = buffers.size();
  const auto* bytes = reinterpret_cast<const uint8_t*>(elements.data());
  Append(buffers).data.assign(bytes, bytes + elements.size());
  return index;
}

void Draft::AddOutput(uint32_t tensor) { AppendPort(outputs, tensor); }

void Draft::NameAxis(uint32_t tensor, uint32_t axis, int32_t default_size) {
  const size_t index = dimensions.size();
  tensors[tensor]->named_axes.emplace_back(axis, index);
  DimensionT& dimension = Append(dimensions);
  dimension.name = Numbered('d', index);
  dimension.default_size = default_size;
}

void Draft::SetGrid(uint32_t tensor, const Grid& grid) {
  TensorT& target = *tensors[tensor];
  target.bits = grid ? std::bit_width(static_cast<uint32_t>(grid->max - grid->min)) : 32;
  const ElementType storage = target.bits > 8 ? ElementType::Int16 : ElementType::Int8;
  target.type = grid ? storage : ElementType::Float32;
  target.scales = grid ? std::vector{grid->scale} : std::vector<float>();
  target.zero_point = grid ? grid->zero_point : 0;
}

void Draft::SetType(uint32_t tensor, ElementType type) {
  SetGrid(tensor, std::nullopt);
  tensors[tensor]->type = type;
  tensors[tensor]->bits = 8 * BytesOf(static_cast<tare::ElementType>(type));
}

uint32_t Draft::AddTensor(Shape shape, const Grid& grid) {
  const uint32_t index = tensors.size();
  TensorT& tensor = Append(tensors);
  tensor.name = Numbered('t', index);
  tensor.shape = std::move(shape);
  SetGrid(index, grid);
  return index;
}

uint32_t Draft::AddAnyNode(OpUnion op, std::vector<uint32_t> operands, size_t rank,
                           const Grid& grid) {
  const uint32_t output = AddTensor(Shape(rank, 1), grid);
  for (uint32_t axis = 0; axis < rank; ++axis) NameAxis(output, axis, /*default_size=*/0);
  NodeT& node = Append(nodes);
  node.name = Numbered('t', output);
  node.op = std::move(op);
  node.inputs = std::move(operands);
  node.output = output;
  if (self_test != nullptr) self_test->digests.push_back(0);
  return output;
}

}  // namespace tare::draft
