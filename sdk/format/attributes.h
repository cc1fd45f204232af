#ifndef TARE_SDK_FORMAT_ATTRIBUTES_H_
#define TARE_SDK_FORMAT_ATTRIBUTES_H_

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "sdk/format/model_generated.h"
#include "sdk/ops/operators.h"

// Reads an operator's attributes from a file, through the static reflection that flatc generates.
// Fields and members are paired by their order.
namespace tare::format {

// The most entries in a list of attributes. The longest is a table's expression, and a float table
// needs memory for each term.
inline constexpr uint32_t kMaxEntries = 4096;

namespace internal {

template <typename Table>
struct OpFor;
#define TARE_DEFINE(Name)      \
  template <>                  \
  struct OpFor<schema::Name> { \
    using Type = tare::Name;   \
  };
TARE_OPERATORS(TARE_DEFINE)
#undef TARE_DEFINE

template <typename Op, typename Size>
struct WithSize {
  using Type = Op;
};
template <template <typename> typename Op, typename Size>
struct WithSize<Op<Dim>, Size> {
  using Type = Op<Size>;
};

}  // namespace internal

// References to the members that stand for the fields of `Stored`. If their numbers differ, this
// does not compile.
template <typename Stored, typename Native>
auto MembersFor(Native& native) {
  constexpr size_t kCount = Stored::Traits::fields_number;
  if constexpr (requires { Native::Fields(native); }) {
    static_assert(std::tuple_size_v<decltype(Native::Fields(native))> == kCount);
    return Native::Fields(native);
  } else if constexpr (kCount == 0) {
    static_assert(std::is_empty_v<Native>);
    return std::tie();
  } else if constexpr (kCount == 1) {
    auto& [a] = native;
    return std::tie(a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = native;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = native;
    return std::tie(a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = native;
    return std::tie(a, b, c, d);
  } else {
    auto& [a, b, c, d, e] = native;
    return std::tie(a, b, c, d, e);
  }
}

template <typename Stored>
using FieldIndices = std::make_index_sequence<Stored::Traits::fields_number>;

// The operator whose attributes a table of the schema holds.
template <typename Table, typename Size>
using OpFor = internal::WithSize<typename internal::OpFor<Table>::Type, Size>::Type;

// Copies a table or a struct of the schema into its plain counterpart.
class AttributeReader {
 public:
  template <typename Stored, typename Native>
    requires requires { Stored::Traits::fields_number; }
  void Read(const Stored& stored, Native& native) {
    [[maybe_unused]] auto members = MembersFor<Stored>(native);
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      (ReadField<Stored, kIndex>(stored, std::get<kIndex>(members)), ...);
    }(FieldIndices<Stored>());
  }

  bool has_failed() const { return fault_ != nullptr; }

  // Why it failed: an enum's value is from a later version of Tare, or a list is too long.
  Status status() const {
    if (number_ > kMaxEntries)
      return Misfit({"its ", fault_, " has ", number_, " entries, which is too many"});
    return Misfit({"its ", fault_, ", number ", number_, ", is unknown; update Tare"},
                  StatusCode::kUnsupported);
  }

 private:
  template <typename Stored, size_t kIndex, typename Native>
  void ReadField(const Stored& stored, Native& native) {
    constexpr const char* kName = Stored::Traits::field_names[kIndex];
    Read(stored.template get_field<kIndex>(), native, kName);
  }

  template <typename Stored, typename Native>
  void Read(const Stored& stored, Native& native, const char* name) {
    if constexpr (std::is_class_v<Stored>) {
      Read(stored, native);
    } else {
      native = static_cast<Native>(stored);
      bool is_known = true;
      if constexpr (std::is_enum_v<Stored>) {
        is_known = stored <= Stored::MAX;
      } else if constexpr (std::is_enum_v<Native>) {
        is_known = IsKnown(native);
      }
      if (!is_known) Fail(name, static_cast<uint32_t>(stored));
    }
  }

  // An absent struct leaves the member as it is.
  template <typename Stored, typename Native>
  void Read(const Stored* stored, Native& native, const char* /*name*/) {
    if (stored == nullptr) return;
    if constexpr (requires { native.has_value(); }) {
      Read(*stored, native.emplace());
    } else {
      Read(*stored, native);
    }
  }

  template <typename Stored, typename Native>
  void Read(const flatbuffers::Vector<Stored>* stored, std::vector<Native>& native,
            const char* name) {
    if (stored->size() > kMaxEntries) return Fail(name, stored->size());
    native = std::vector<Native>(stored->size());
    for (uint32_t i = 0; i < stored->size(); ++i) Read(stored->Get(i), native[i], name);
  }

  void Read(const flatbuffers::Vector<const schema::Term*>* stored, Expression& native,
            const char* name) {
    std::vector<Term> terms;
    Read(stored, terms, name);
    native = Expression(std::move(terms));
  }

  void Fail(const char* field, uint32_t number) {
    fault_ = field;
    number_ = number;
  }

  // The field, and its value or its length. An enum has one byte, so the two cannot be confused.
  const char* fault_ = nullptr;
  uint32_t number_ = 0;
};

// Of a model that has been verified.
template <typename Native, typename Stored>
Native ReadAs(const Stored& stored) {
  Native native;
  AttributeReader().Read(stored, native);
  return native;
}

// The same, with the attributes that the output tensor holds.
template <typename Table, typename Size>
OpFor<Table, Size> ReadOp(const Table& table, const BasicShape<Size>& output, ElementType type) {
  auto op = ReadAs<OpFor<Table, Size>>(table);
  if constexpr (requires { op.SetOutput(output, type); }) op.SetOutput(output, type);
  return op;
}

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_ATTRIBUTES_H_
