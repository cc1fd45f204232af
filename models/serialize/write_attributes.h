#ifndef TARE_MODELS_SERIALIZE_WRITE_ATTRIBUTES_H_
#define TARE_MODELS_SERIALIZE_WRITE_ATTRIBUTES_H_

#include <concepts>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "models/graph/op.h"
#include "sdk/format/attributes.h"

namespace tare {

// The counterpart of format::AttributeReader.
class AttributeWriter {
 public:
  using Written = std::pair<schema::Op, flatbuffers::Offset<void>>;

  explicit AttributeWriter(flatbuffers::FlatBufferBuilder& builder) : builder_(builder) {}

#define TARE_DEFINE(Name)                                            \
  Written operator()(const Name& op) {                               \
    return {schema::Op::Name, WriteTable<schema::Name>(op).Union()}; \
  }
  TARE_OPERATORS(TARE_DEFINE)
#undef TARE_DEFINE

 private:
  // A class, since Clang would look into an alias even for a table that has no fields.
  template <typename Stored, size_t kIndex>
  struct FieldOf {
    using Type = decltype(std::declval<Stored>().template get_field<kIndex>());
  };
  template <typename Stored, size_t kIndex>
  using Field = std::type_identity<typename FieldOf<Stored, kIndex>::Type>;

  template <typename Table>
  flatbuffers::Offset<Table> WriteTable(const auto& op) {
    [[maybe_unused]] const auto members = format::MembersFor<Table>(op);
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      // Braces fix the order in which the lists are written.
      [[maybe_unused]] const std::tuple<decltype(Store(Field<Table, kIndex>(),
                                                       std::get<kIndex>(members)))...> fields{
          Store(Field<Table, kIndex>(), std::get<kIndex>(members))...};
      return Table::Traits::Create(builder_, Argument(std::get<kIndex>(fields))...);
    }(format::FieldIndices<Table>());
  }

  // A number, an enum or a struct.
  template <typename Stored, typename Native>
  static Stored Store(std::type_identity<Stored> /*type*/, const Native& native) {
    if constexpr (std::is_class_v<Stored>) {
      const auto members = format::MembersFor<Stored>(native);
      return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        return Stored(Store(Field<Stored, kIndex>(), std::get<kIndex>(members))...);
      }(format::FieldIndices<Stored>());
    } else {
      return static_cast<Stored>(native);
    }
  }

  // A struct in a table, which may be left out.
  template <typename Stored, typename Native>
  static std::optional<Stored> Store(std::type_identity<const Stored*> /*type*/,
                                     const Native& native) {
    if constexpr (requires { native.has_value(); }) {
      return native ? Store(std::type_identity<const Stored*>(), *native) : std::nullopt;
    } else {
      if constexpr (std::same_as<Native, Bounds>) {
        if (native == Bounds{}) return std::nullopt;
      }
      return Store(std::type_identity<Stored>(), native);
    }
  }

  template <typename Stored, typename Native>
  flatbuffers::Offset<flatbuffers::Vector<Stored>> Store(
      std::type_identity<const flatbuffers::Vector<Stored>*> /*type*/, const Native& native) {
    if constexpr (std::same_as<Native, Expression>) {
      return Store(std::type_identity<const flatbuffers::Vector<Stored>*>(), native.terms());
    } else if constexpr (std::is_pointer_v<Stored>) {
      using Struct = std::remove_const_t<std::remove_pointer_t<Stored>>;
      std::vector<Struct> structs;
      for (const auto& item : native) structs.push_back(Store(std::type_identity<Struct>(), item));
      return builder_.CreateVectorOfStructs(structs);
    } else {
      return builder_.CreateVector(native);
    }
  }

  // The builder takes structs by address.
  template <typename T>
  static const T* Argument(const std::optional<T>& field) {
    return field ? &*field : nullptr;
  }
  template <typename T>
  static T Argument(const T& field) {
    return field;
  }

  flatbuffers::FlatBufferBuilder& builder_;
};

}  // namespace tare

#endif  // TARE_MODELS_SERIALIZE_WRITE_ATTRIBUTES_H_
