#include "sdk/format/migration.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sdk/format/self_test.h"

namespace tare::format {
namespace {

using flatbuffers::Offset;

// As far as floats count.
constexpr int32_t kLargestInteger = 1 << 24;

// Nothing has verified the operator yet.
OpTraits TraitsIfKnown(const schema::Node& node) {
  const bool is_known = node.op_type() != schema::Op::NONE && node.op_type() <= schema::Op::MAX;
  return is_known ? TraitsOf(node.op_type()) : OpTraits();
}

bool ReadsIndices(const schema::Node& node) {
  return TraitsIfKnown(node).Has(OperandRole::kIndices);
}
bool WritesPositions(const schema::Node& node) {
  return TraitsIfKnown(node).gives == OutputType::kInt64;
}

bool HadIntegers(const schema::Port* port) {
  return port->source_type() == schema::ElementType::Int32 ||
         port->source_type() == schema::ElementType::Int64;
}

// The new file ends with the whole of the old one, and refers to all that has not changed.
class Migrator {
 public:
  explicit Migrator(std::span<const std::byte> file)
      : start_(reinterpret_cast<const uint8_t*>(file.data())),
        old_(*schema::GetModel(start_)),
        // With room for the new tables, since growing would double it.
        builder_(file.size() + 512 * size_t{old_.nodes()->size()}) {
    builder_.PreAlign(file.size(), kBufferAlignment);
    builder_.PushBytes(start_, file.size());
    old_start_ = builder_.GetSize();
    for (const schema::Tensor* tensor : *old_.tensors()) tensors_.push_back(Reuse(tensor));
  }

  Result<flatbuffers::DetachedBuffer> Run() && {
    std::vector<Offset<schema::Port>> inputs;
    std::vector<Offset<schema::Port>> outputs;
    for (const schema::Port* port : *old_.inputs())
      inputs.push_back(MigratePort(*port, /*is_input=*/true));
    const schema::SelfTest* test = old_.self_test();
    const std::span digests = SpanOf(test != nullptr ? test->digests() : nullptr);
    for (uint32_t i = 0; i < old_.nodes()->size(); ++i) {
      MigrateNode(*old_.nodes()->Get(i), i < digests.size() ? digests[i] : kNoDigest);
    }
    for (const schema::Port* port : *old_.outputs())
      outputs.push_back(MigratePort(*port, /*is_input=*/false));
    if (is_faulty_) return InvalidModel("it names a tensor that does not exist");

    Offset<schema::SelfTest> self_test;
    if (test != nullptr) {
      self_test = schema::CreateSelfTest(builder_, test->seed(), builder_.CreateVector(digests_),
                                         Reuse(test->output_samples()));
    }
    const schema::Header header(/*_checksum=*/0, kVersion);
    schema::FinishModelBuffer(
        builder_,
        schema::CreateModel(builder_, &header, Reuse(old_.dimensions()),
                            builder_.CreateVector(tensors_), builder_.CreateVector(nodes_),
                            builder_.CreateVector(inputs), builder_.CreateVector(outputs),
                            Reuse(old_.metadata()), Reuse(old_.buffers()), self_test));
    return builder_.Release();
  }

 private:
  // A builder's offsets count from the end.
  template <typename T>
  Offset<T> Reuse(const T* old) const {
    if (old == nullptr) return {};
    return {old_start_ - static_cast<uint32_t>(reinterpret_cast<const uint8_t*>(old) - start_)};
  }

  // Null if there is none.
  const schema::Tensor* OldTensor(uint32_t index) {
    if (index < old_.tensors()->size()) return old_.tensors()->Get(index);
    is_faulty_ = true;
    return nullptr;
  }

  uint32_t AddIntegersLike(uint32_t floats, schema::ElementType type) {
    const schema::Tensor* like = OldTensor(floats);
    if (like == nullptr) return 0;
    const auto bits = static_cast<uint8_t>(8 * BytesOf(static_cast<ElementType>(type)));
    tensors_.push_back(schema::CreateTensor(builder_, Reuse(like->name()), type, bits,
                                            Reuse(like->shape()), Reuse(like->named_axes())));
    return static_cast<uint32_t>(tensors_.size() - 1);
  }

  void AddCast(const flatbuffers::String* name, uint32_t from, uint32_t to,
               uint64_t digest = kNoDigest) {
    const Offset<void> op = schema::CreateCast(builder_).Union();
    nodes_.push_back(schema::CreateNode(builder_, Reuse(name), schema::Op::Cast, op,
                                        builder_.CreateVector(&from, 1), to));
    digests_.push_back(digest);
  }

  Offset<schema::Port> MigratePort(const schema::Port& port, bool is_input) {
    const schema::Tensor* tensor = OldTensor(port.tensor());
    if (tensor == nullptr || !HadIntegers(&port) || HasScales(*tensor)) return Reuse(&port);
    const uint32_t integers = AddIntegersLike(port.tensor(), port.source_type());
    AddCast(port.name(), is_input ? integers : port.tensor(), is_input ? port.tensor() : integers);
    return schema::CreatePort(builder_, Reuse(port.name()), integers, Reuse(port.preprocessing()),
                              port.tolerance(), schema::ElementType::Float32, port.index_limit(),
                              is_input ? kLargestInteger : 0);
  }

  void MigrateNode(const schema::Node& node, uint64_t digest) {
    std::vector<uint32_t> inputs(node.inputs()->begin(), node.inputs()->end());
    if (ReadsIndices(node) && !inputs.empty()) {
      const uint32_t indices = AddIntegersLike(inputs[0], schema::ElementType::Int64);
      AddCast(node.name(), inputs[0], indices);
      inputs[0] = indices;
    }
    const bool counts = WritesPositions(node);
    const uint32_t output =
        counts ? AddIntegersLike(node.output(), schema::ElementType::Int64) : node.output();
    nodes_.push_back(schema::CreateNode(builder_, Reuse(node.name()), node.op_type(),
                                        Reuse(node.op()), builder_.CreateVector(inputs), output,
                                        node.stays_float()));
    digests_.push_back(counts ? kNoDigest : digest);
    if (counts) AddCast(node.name(), output, node.output(), digest);
  }

  const uint8_t* start_;
  const schema::Model& old_;
  flatbuffers::FlatBufferBuilder builder_;
  uint32_t old_start_ = 0;
  std::vector<Offset<schema::Tensor>> tensors_;
  std::vector<Offset<schema::Node>> nodes_;
  std::vector<uint64_t> digests_;
  bool is_faulty_ = false;
};

}  // namespace

bool NeedsMigration(const schema::Model& model) {
  const auto any = [](const auto* items, const auto& holds) {
    return std::any_of(items->begin(), items->end(), holds);
  };
  return model.header()->version() == 1 &&
         (any(model.inputs(), HadIntegers) || any(model.outputs(), HadIntegers) ||
          any(model.nodes(), [](const schema::Node* node) {
            return ReadsIndices(*node) || WritesPositions(*node);
          }));
}

Result<flatbuffers::DetachedBuffer> Migrate(std::span<const std::byte> file) {
  // Version 1 had at most 2 GB of weights. Its verifier allowed a million tables, which bounds what
  // this adds.
  constexpr size_t kLargestFile = 2'020'000'000;
  if (file.size() > kLargestFile) return InvalidModel("it is too large for its version");
  return Migrator(file).Run();
}

}  // namespace tare::format
