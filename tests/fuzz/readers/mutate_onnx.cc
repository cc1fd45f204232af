#include "tests/fuzz/readers/mutate_onnx.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "models/onnx/operators.h"

namespace tare::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// One value of a field.
struct Site {
  Message* message;
  const FieldDescriptor* field;
  // Negative unless the field is repeated.
  int index;

  const Reflection& access() const { return *message->GetReflection(); }
  Message* Child() const {
    return index < 0 ? access().MutableMessage(message, field)
                     : access().MutableRepeatedMessage(message, field, index);
  }
  std::string Text() const {
    return index < 0 ? access().GetString(*message, field)
                     : access().GetRepeatedString(*message, field, index);
  }
};

std::vector<Site> ListSites(Message& root) {
  std::vector<Site> sites;
  for (std::vector<Message*> pending = {&root}; !pending.empty();) {
    Message* message = pending.back();
    pending.pop_back();
    std::vector<const FieldDescriptor*> fields;
    message->GetReflection()->ListFields(*message, &fields);
    for (const FieldDescriptor* field : fields) {
      const bool is_list = field->is_repeated();
      const int end = is_list ? message->GetReflection()->FieldSize(*message, field) : 0;
      for (int index = is_list ? 0 : -1; index < end; ++index) {
        sites.push_back({message, field, index});
        if (field->message_type() != nullptr) pending.push_back(sites.back().Child());
      }
    }
  }
  return sites;
}

int64_t DrawInteger(Dice& dice) {
  if (!dice.OneIn(4)) return dice.Int(-4, 9);
  const int64_t large = std::numeric_limits<int64_t>::max() >> dice.OneOf({0, 1, 31, 32, 33, 47});
  return dice.OneOf({large, -large, -large - 1, large - 1});
}

float DrawFloat(Dice& dice) {
  using Limits = std::numeric_limits<float>;
  return dice.OneOf({0.0f, 0.5f, 1.0f, 2.0f, 6.0f, -1.0f, 1e-30f, 1e10f, Limits::max(),
                     Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
}

template <typename T>
void Overwrite(std::string& bytes, T number, Dice& dice) {
  if (bytes.size() < sizeof(T)) return;
  std::memcpy(&bytes[dice.Below(bytes.size() / sizeof(T)) * sizeof(T)], &number, sizeof(T));
}

std::string DrawText(const Site& site, const Site& relative, Dice& dice) {
  if (site.field->name() == "op_type") {
    const auto operators = importing::from_onnx::AllOperators();
    return std::string(operators[dice.Below(operators.size())].name);
  }
  if (site.field->name() != "raw_data") return dice.OneIn(8) ? "" : relative.Text();
  std::string bytes = site.Text();
  if (dice.OneIn(2)) {
    Overwrite(bytes, DrawInteger(dice), dice);
  } else {
    Overwrite(bytes, DrawFloat(dice), dice);
  }
  return bytes;
}

// Replaces the value, or adds one to its list.
template <typename T>
void Put(const Site& site, const T& value, bool adds, auto set, auto set_repeated, auto add) {
  if (site.index < 0) {
    (site.access().*set)(site.message, site.field, value);
  } else if (adds) {
    (site.access().*add)(site.message, site.field, value);
  } else {
    (site.access().*set_repeated)(site.message, site.field, site.index, value);
  }
}

void Remove(const Site& site) {
  if (site.index < 0) return site.access().ClearField(site.message, site.field);
  for (int i = site.index + 1; i < site.access().FieldSize(*site.message, site.field); ++i) {
    site.access().SwapElements(site.message, site.field, i - 1, i);
  }
  site.access().RemoveLast(site.message, site.field);
}

// `relative` is a value of the same field.
void Change(const Site& site, const Site& relative, Dice& dice) {
  using R = Reflection;
  const bool adds = dice.OneIn(4);
  switch (site.field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT64:
      return Put(site, DrawInteger(dice), adds, &R::SetInt64, &R::SetRepeatedInt64, &R::AddInt64);
    case FieldDescriptor::CPPTYPE_INT32:
      return Put(site, dice.Int(0, 17), adds, &R::SetInt32, &R::SetRepeatedInt32, &R::AddInt32);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return Put(site, DrawFloat(dice), adds, &R::SetFloat, &R::SetRepeatedFloat, &R::AddFloat);
    case FieldDescriptor::CPPTYPE_STRING: {
      const auto set =
          static_cast<void (R::*)(Message*, const FieldDescriptor*, std::string) const>(
              &R::SetString);
      return Put(site, DrawText(site, relative, dice), adds, set, &R::SetRepeatedString,
                 &R::AddString);
    }
    case FieldDescriptor::CPPTYPE_MESSAGE: {
      const std::string copy = relative.Child()->SerializeAsString();
      Message* target = site.index >= 0 && adds ? site.access().AddMessage(site.message, site.field)
                                                : site.Child();
      if (!target->ParseFromString(copy)) target->Clear();
      return;
    }
    default:
      return Remove(site);
  }
}

}  // namespace

std::optional<std::string> MutateOnnx(std::string_view bytes, Dice& dice) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes) || !model.has_graph()) return std::nullopt;
  std::vector<Site> sites = ListSites(model);
  const Site site = sites[dice.Below(sites.size())];
  std::erase_if(sites, [&](const Site& other) { return other.field != site.field; });
  if (dice.OneIn(6)) {
    Remove(site);
  } else {
    Change(site, sites[dice.Below(sites.size())], dice);
  }
  return model.SerializeAsString();
}

std::optional<std::string> GraftOnnx(std::string_view bytes, std::string_view donor_bytes,
                                     Dice& dice) {
  onnx::ModelProto model;
  onnx::ModelProto donor;
  if (!model.ParseFromString(bytes) || !donor.ParseFromString(donor_bytes) ||
      model.graph().output().empty() || donor.graph().node().empty()) {
    return std::nullopt;
  }
  onnx::GraphProto& graph = *model.mutable_graph();
  const std::string suffix = "_" + std::to_string(graph.node_size());
  onnx::NodeProto& node = *graph.add_node();
  node = donor.graph().node(static_cast<int>(dice.Below(donor.graph().node_size())));
  std::string& output = *graph.mutable_output(0)->mutable_name();
  const auto& constants = donor.graph().initializer();
  for (std::string& input : *node.mutable_input()) {
    const auto constant = std::ranges::find(constants, input, &onnx::TensorProto::name);
    if (constant != constants.end()) {
      onnx::TensorProto& copy = *graph.add_initializer();
      copy = *constant;
      copy.set_name(input += suffix);
    } else if (!input.empty()) {
      input = output;
    }
  }
  for (std::string& name : *node.mutable_output()) output = name += suffix;
  return model.SerializeAsString();
}

}  // namespace tare::fuzz
