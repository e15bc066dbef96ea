#pragma once

#include <optional>
#include <string_view>

#include "base/json.h"
#include "link/row.h"

namespace etinspect {

/// Builds a JSON object without the search for duplicate keys, or the deep copies, that growing one costs.
class Fields {
 public:
  explicit Fields(std::size_t expected = 16) { object_.reserve(expected); }

  Fields& add(std::string_view key, Json value);
  Fields& number(std::string_view key, std::optional<double> value) {
    return add(key, value ? json_number(*value) : Json());
  }
  template <typename Value>
  Fields& maybe(std::string_view key, const std::optional<Value>& value) {
    return add(key, or_null(value));
  }
  /// Null where `value` is empty.
  Fields& text(std::string_view key, std::string_view value) {
    return add(key, value.empty() ? Json() : Json(value));
  }
  /// The `method` and `phase` of anything that has them.
  template <typename Labelled>
  Fields& labels(const Labelled& of) {
    return maybe("method", of.method).maybe("phase", of.phase);
  }
  Fields& unit(Unit of) { return add("unit", name_of(of)); }
  /// `op`, `module` and `source`.
  Fields& place(const Symbol& symbol);
  /// A node's name, op, place in the model, shape and dtype.
  Fields& node(const Node& of, bool shape_known = true);

  Json done() { return std::move(object_); }

 private:
  Json::object_t object_;
};

Json source_json(const Frame* frame);
Json stack_json(const Node& node);
Json shape_json(const TensorType* type);
Json nodes_json(const Symbol& symbol, bool with_stacks);

/// How a row's figures become the report's.
inline Scale scale_of(const Row& row, const Scale& runtime) {
  return row.reading.own_unit ? scale_of(*row.reading.own_unit, runtime.unit) : runtime;
}

}  // namespace etinspect
