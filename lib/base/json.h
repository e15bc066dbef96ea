#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

/// Keeps keys in the order in which they were added, and finds them by a linear search.
using Json = nlohmann::ordered_json;
/// For input whose objects can have many thousands of keys.
using SortedJson = nlohmann::json;

/// Returns `value` as JSON. Strict JSON has no NaN or infinity, so NaN becomes a JSON null, and the
/// infinities become the strings "inf" and "-inf".
inline Json json_number(double value) {
  if (std::isnan(value)) return nullptr;
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

/// The inverse of `json_number`; NaN for anything that is no number.
double number_in(const Json& value);

/// The string in `value`, or `otherwise`.
std::string text_in(const Json& value, std::string_view otherwise = "");

/// The member `key` of `object`. Returns a JSON null if `object` is not an object or lacks the key.
const Json& member(const Json& object, std::string_view key);

/// Reserves space in `object` for `more` keys. When an object reallocates, it deep-copies all its members.
inline Json& reserve_keys(Json& object, std::size_t more) {
  auto& members = object.get_ref<Json::object_t&>();
  members.reserve(members.size() + more);
  return object;
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json(nullptr);
}

/// The position after the string that opens at `quote`.
std::size_t skip_json_string(std::string_view text, std::size_t quote);

/// Rewrites Python's JSON, which may have bare `Infinity` and `NaN` and lone surrogates, as strict
/// JSON. Returns `std::nullopt` if nothing had to be replaced. Fails beyond the limits on nesting and
/// on the keys of one object.
///
/// `long_strings` lets a caller skip parsing the long strings that it does not need, since the parser is slow
/// per byte. Each long string is appended to the list, still quoted and escaped. In the result, a placeholder
/// takes its place: a NUL and then its index in the list, as in "\u00007" for index 7.
std::optional<std::string> as_strict_json(std::string_view text, std::size_t most_keys = SIZE_MAX,
                                          std::vector<std::string_view>* long_strings = nullptr);

/// Parses Python's dialect, within the nesting limit. The error gives the line and the column.
Json parse_json(std::string_view text);
SortedJson parse_sorted_json(std::string_view text);
std::optional<Json> try_parse_json(std::string_view text);

/// A parser exception's message without the library's prefix or its echo of the input.
std::string json_problem(const std::exception& problem);

/// One line of valid UTF-8 that is safe to show on a terminal.
std::string json_text(const Json& value);

}  // namespace etinspect
