// Typed fields for a report's rows. A row type declares each field once, and its JSON, CSV, table cell, sort
// order and JSON Schema all follow from that.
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

/// The user's choices that change how rows are written.
struct View {
  Figures figures;
  /// The given options that switch fields on, such as "--samples"; see `Fields::with`.
  std::vector<std::string> options;
  /// What CSV and TSV write for a null.
  std::string null_text;
};

/// One field of a row, with the row's type erased. `Fields::add` makes it. Its functions take a pointer to a
/// row of the type that declared it.
struct Field {
  std::string_view name;
  std::string_view doc;
  Json (*schema)() = nullptr;
  Json (*json)(const void* row, const View&) = nullptr;
  /// The value for CSV, TSV and sorting. It is the JSON, unless the type has a one-line `flat()`.
  Json (*flat)(const void* row, const View&) = nullptr;
  Text (*cell)(const void* row, const View&) = nullptr;
  /// The cell for the sum of several rows. Null unless the type is a figure, such as `Amount`.
  Text (*total)(std::span<const void* const> rows, const View&) = nullptr;
  bool is_figure = false;
  /// Whether --filter looks at it.
  bool is_searched = false;
  /// If not empty, rows have the field only when this option is given.
  std::string_view option;
  /// Whether the option switches on a field of an object that is nested in this field.
  bool (*nests_field_with)(std::string_view option) = nullptr;

  [[nodiscard]] bool depends_on(std::string_view given) const {
    return option == given || nests_field_with(given);
  }

  [[nodiscard]] bool is_in(const View& view) const {
    return option.empty() || std::ranges::count(view.options, option) > 0;
  }
};

Json object_of(std::span<const Field> fields, const void* row, const View& view);
Json object_schema(std::span<const Field> fields);
Json or_null_schema(Json schema);
/// Any JSON value on one line; empty for null.
std::string plain_text(const Json& value);

/// A JSON object whose keys come from the data, such as the names of backends. It keeps their order.
template <typename Value>
using Keyed = std::vector<std::pair<std::string, Value>>;

template <typename Row>
class Fields;

/// `Row` has a static `declare(Fields<Row>&)`, which adds its fields.
template <typename Row>
std::span<const Field> fields_of() {
  static const Fields<Row> kFields;
  return kFields.all();
}

// A field can be a number, text, an enumeration with a `name_of`, `Json`, or one of the kinds of type below.
namespace field_type {

template <typename V>
concept Optional = std::same_as<V, std::optional<typename V::value_type>>;
template <typename V>
concept List = std::same_as<V, std::vector<typename V::value_type>>;
template <typename V>
concept Map = std::same_as<V, Keyed<typename V::value_type::second_type>>;
/// A number that knows how it is shown, such as `Amount`.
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
    // Counts and bytes are written as 3, not 3.0, so that other programs read them as integers.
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
bool nests_field_with([[maybe_unused]] std::string_view option) {
  if constexpr (Map<V>) {
    return nests_field_with<typename V::value_type::second_type>(option);
  } else if constexpr (Optional<V> || List<V>) {
    return nests_field_with<typename V::value_type>(option);
  } else if constexpr (Object<V>) {
    for (const Field& field : fields_of<V>()) {  // NOLINT(readability-use-anyofallof): quicker to compile
      if (field.depends_on(option)) return true;
    }
    return false;
  } else {
    return false;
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
    field.nests_field_with = field_type::nests_field_with<Result>;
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

  /// Lets --filter look at the field that was added last.
  Fields& searched() {
    fields_.back().is_searched = true;
    return *this;
  }
  /// Rows have the field that was added last only when `option` is given.
  Fields& with(std::string_view option) {
    fields_.back().option = option;
    return *this;
  }

  /// Adds fields that several reports share.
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

/// Wraps each of `values` in an `Item`, a row type that derives from `Value` or whose first member points at
/// one.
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

/// A list of rows and their fields, with the rows' type erased. Copies share the rows.
struct Sheet {
  Sheet() = default;

  template <field_type::Object Row>
  Sheet(std::vector<Row> typed) : fields(fields_of<Row>()) {  // NOLINT(google-explicit-constructor)
    const auto kept = std::make_shared<const std::vector<Row>>(std::move(typed));
    rows.reserve(kept->size());
    for (const Row& row : *kept) rows.push_back(&row);
    owner = kept;
  }

  /// Null if there is no such field, or if it needs an option that `view` lacks.
  [[nodiscard]] const Field* find(std::string_view name, const View& view) const;

  std::span<const Field> fields;
  std::vector<const void*> rows;
  std::shared_ptr<const void> owner;
};

}  // namespace etinspect
