#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/json.h"
#include "base/lists.h"
#include "table/figures.h"
#include "table/line.h"

namespace etinspect {

/// What decides how rows look, beyond the rows themselves.
struct View {
  Figures figures;
  /// The options that were given, of those that fields depend on.
  std::vector<std::string> options;
  /// What a spreadsheet gets for a null.
  std::string null_text;
};

/// A field of any type of row. `Fields::add` makes it, and sees to it that `row` has the right type.
struct Field {
  std::string_view name;
  std::string_view doc;
  Json (*schema)() = nullptr;
  Json (*json)(const void* row, const View&) = nullptr;
  /// What a spreadsheet gets and sorting goes by. It is the JSON, unless the type has a one-line form.
  Json (*flat)(const void* row, const View&) = nullptr;
  Text (*cell)(const void* row, const View&) = nullptr;
  /// The cell for several rows added up; null unless the type is a figure with a `value`.
  Text (*total)(std::span<const void* const> rows, const View&) = nullptr;
  bool is_figure = false;
  /// Whether --filter looks at it.
  bool is_searched = false;
  /// The option without which rows lack the field, if any.
  std::string_view option;

  [[nodiscard]] bool is_in(const View& view) const {
    return option.empty() || std::ranges::count(view.options, option) > 0;
  }
};

Json object_of(std::span<const Field> fields, const void* row, const View& view);
Json object_schema(std::span<const Field> fields);
Json or_null_schema(Json schema);
/// Any JSON value on one line; empty for null.
std::string plain_text(const Json& value);

/// A JSON object whose keys are data, in a chosen order.
template <typename Value>
using Keyed = std::vector<std::pair<std::string, Value>>;

// The types that a field can have: numbers, text, enumerations with a `name_of`, `Json`, and these.
template <typename Row>
class Fields;

/// A type of row has a static `declare`, which adds its fields.
template <typename Row>
std::span<const Field> fields_of() {
  static const Fields<Row> kFields;
  return kFields.all();
}

namespace field_type {

template <typename V>
concept Optional = std::same_as<V, std::optional<typename V::value_type>>;
template <typename V>
concept List = std::same_as<V, std::vector<typename V::value_type>>;
template <typename V>
concept Map = std::same_as<V, Keyed<typename V::value_type::second_type>>;
/// Such as `Amount`.
template <typename V>
concept Figure = std::same_as<decltype(V::value), double>;
/// A struct with fields of its own.
template <typename V>
concept Object = requires(Fields<V>& fields) {
  V::declare(fields);
};
/// A type that spells out its own JSON and schema.
template <typename V>
concept Custom = requires {
  V::schema();
};

template <typename V>
Json json_of(const V& value, const View& view) {
  if constexpr (Optional<V>) {
    return value ? json_of(*value, view) : Json();
  } else if constexpr (Map<V>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = json_of(item, view);
    return object;
  } else if constexpr (List<V>) {
    Json::array_t items;
    items.reserve(value.size());
    for (const typename V::value_type& item : value) items.push_back(json_of(item, view));
    return items;
  } else if constexpr (Object<V>) {
    return object_of(fields_of<V>(), &value, view);
  } else if constexpr (Custom<V>) {
    return value.json();
  } else if constexpr (Figure<V>) {
    // A count is an integer to the programs that read it.
    if constexpr (std::same_as<V, Amount>) {
      if ((value.unit == Unit::kBytes || value.unit == Unit::kCount) &&
          value.value == std::floor(value.value) && std::abs(value.value) < 9e18)
        return static_cast<std::int64_t>(value.value);
    }
    return json_number(value.value);
  } else if constexpr (std::is_enum_v<V>) {
    return name_of(value);
  } else if constexpr (std::is_floating_point_v<V>) {
    return json_number(value);
  } else {
    return value;
  }
}

template <typename V>
Json schema_of() {
  if constexpr (Optional<V>) {
    return or_null_schema(schema_of<typename V::value_type>());
  } else if constexpr (Map<V>) {
    return {{"type", "object"}, {"additionalProperties", schema_of<typename V::value_type::second_type>()}};
  } else if constexpr (List<V>) {
    return {{"type", "array"}, {"items", schema_of<typename V::value_type>()}};
  } else if constexpr (Object<V>) {
    return object_schema(fields_of<V>());
  } else if constexpr (Custom<V>) {
    return V::schema();
  } else if constexpr (std::same_as<V, Json>) {
    return Json::object();
  } else if constexpr (std::same_as<V, Amount>) {
    return {{"type", "number"}};
  } else if constexpr (Figure<V> || std::is_floating_point_v<V>) {
    return {{"$ref", "#/definitions/figure"}};
  } else {
    return {{"type", std::same_as<V, bool> ? "boolean" : std::is_integral_v<V> ? "integer" : "string"}};
  }
}

template <typename V>
Text cell_of(const V& value, const View& view) {
  if constexpr (Optional<V>) {
    return value ? cell_of(*value, view) : Text{};
  } else if constexpr (requires { value.cell(); }) {
    return value.cell();
  } else if constexpr (Figure<V>) {
    return {std::isnan(value.value) ? "" : value.text(view.figures)};
  } else if constexpr (std::is_floating_point_v<V>) {
    return {std::isnan(value) ? "" : plain_number(value)};
  } else {
    return {plain_text(json_of(value, view))};
  }
}

}  // namespace field_type

/// The fields of a type of row, in the order of their columns. A field's C++ type gives its JSON, its cell,
/// its order and its schema, so a new field is one `add`.
template <typename Row>
class Fields {
 public:
  Fields() { Row::declare(*this); }

  /// `Get` is a lambda without captures that takes a row.
  template <typename Get>
  Fields& add(std::string_view name, std::string_view doc, Get /*get*/) {
    using Result = std::remove_cvref_t<std::invoke_result_t<Get, const Row&>>;
    using Present = typename decltype(std::optional(std::declval<Result>()))::value_type;
    Field& field = start(name, doc);
    field.schema = field_type::schema_of<Result>;
    field.flat = field.json = [](const void* row, const View& view) {
      return field_type::json_of(read<Get>(row), view);
    };
    field.cell = [](const void* row, const View& view) { return field_type::cell_of(read<Get>(row), view); };
    field.is_figure =
        field_type::Figure<Present> || (std::is_arithmetic_v<Present> && !std::same_as<Present, bool>);
    if constexpr (requires(Present value) { value.flat(); }) {
      field.flat = [](const void* row, const View& /*view*/) {
        const std::optional<Present> value = read<Get>(row);
        return value ? Json(value->flat()) : Json();
      };
    }
    if constexpr (field_type::Figure<Present>) {
      field.total = [](std::span<const void* const> rows, const View& view) {
        std::optional<Present> sum = read<Get>(rows.front());
        for (std::size_t i = 1; sum && i < rows.size(); ++i)
          sum->value += std::optional<Present>(read<Get>(rows[i])).value_or(Present{}).value;
        return field_type::cell_of(sum, view);
      };
    }
    return *this;
  }

  template <typename Get>
  Fields& add(std::string_view name, Get get) {
    return add(name, "", get);
  }

  template <auto kMember>
  Fields& add(std::string_view name, std::string_view doc = "") {
    return add(name, doc, [](const Row& row) -> decltype(auto) { return std::invoke(kMember, row); });
  }

  // These two qualify the field that was added last.
  Fields& searched() {
    fields_.back().is_searched = true;
    return *this;
  }
  Fields& with(std::string_view option) {
    fields_.back().option = option;
    return *this;
  }

  /// Does nothing: tags come after all fields.
  Fields& later() { return *this; }

  /// Adds a run of fields that several reports share.
  Fields& include(void (*add_shared)(Fields&)) {
    add_shared(*this);
    return *this;
  }

  [[nodiscard]] std::span<const Field> all() const { return fields_; }

 private:
  Field& start(std::string_view name, std::string_view doc) {
    return fields_.emplace_back(Field{.name = name, .doc = doc});
  }

  template <typename Get>
  static decltype(auto) read(const void* row) {
    return Get{}(*static_cast<const Row*>(row));
  }

  std::vector<Field> fields_;
};

/// An item for each of `values`. It derives from their type, or its first member points at one.
template <typename Item, typename Value>
std::vector<Item> items_of(const std::vector<Value>& values) {
  return mapped(values, [](const Value& value) {
    if constexpr (std::is_base_of_v<Value, Item>) {
      return Item{value};
    } else {
      return Item{&value};
    }
  });
}

/// Rows with their fields, whatever their type.
struct Sheet {
  Sheet() = default;

  template <field_type::Object Row>
  Sheet(std::vector<Row> typed) : fields(fields_of<Row>()) {  // NOLINT(google-explicit-constructor)
    const auto kept = std::make_shared<const std::vector<Row>>(std::move(typed));
    rows.reserve(kept->size());
    for (const Row& row : *kept) rows.push_back(&row);
    owner = kept;
  }

  /// Null if there is none, or not under `view`.
  [[nodiscard]] const Field* find(std::string_view name, const View& view) const;

  std::span<const Field> fields;
  std::vector<const void*> rows;
  std::shared_ptr<const void> owner;
};

}  // namespace etinspect
