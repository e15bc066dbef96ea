#include "load/recording/json_values.h"

#include <cmath>

#include "base/error.h"

namespace etinspect {

void refuse_value(std::string_view key, const Json& value, std::string_view wanted) {
  constexpr std::size_t kMostShown = 40;
  const std::string shown = json_text(value);
  fail("'{}' must be {}, not {}", key, wanted,
       shown.size() <= kMostShown ? shown : fmt::format("a long {}", value.type_name()));
}

std::uint64_t whole_number(std::string_view key, const Json& value, std::uint64_t least, std::uint64_t most) {
  // Writers whose numbers are all doubles print 4 as 4.0.
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < static_cast<double>(least) || number != std::floor(number))
    refuse_value(key, value, fmt::format("a whole number of {} or more", least));
  if (number > static_cast<double>(most)) refuse_value(key, value, fmt::format("at most {}", most));
  return static_cast<std::uint64_t>(number);
}

std::optional<std::uint64_t> optional_number(const Json& object, std::string_view key, std::uint64_t least,
                                             std::uint64_t most) {
  const Json& value = member(object, key);
  if (value.is_null()) return std::nullopt;
  return whole_number(key, value, least, most);
}

std::optional<std::string> optional_text(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) refuse_value(key, value, "a string");
  std::string text = value.get<std::string>();
  if (text.empty()) return std::nullopt;
  return text;
}

std::optional<InputShapes> optional_shapes(const Json& object) {
  const Json& listed = member(object, "shapes");
  if (listed.is_null()) return std::nullopt;
  constexpr std::string_view kWanted = "a list with each input's shape, such as [[1, 3, 224, 224]]";
  if (!listed.is_array()) refuse_value("shapes", listed, kWanted);
  InputShapes shapes;
  for (const Json& sizes : listed) {
    auto& shape = shapes.emplace_back();
    if (sizes.is_null()) continue;
    if (!sizes.is_array() || sizes.size() > limits::kTensorRank) refuse_value("shapes", listed, kWanted);
    shape.emplace();
    for (const Json& size : sizes)
      shape->push_back(static_cast<std::int64_t>(whole_number("shapes", size, 0, kLargestCount)));
  }
  return shapes;
}

Conditions conditions_in(const Json& object) {
  Conditions conditions;
  conditions.executorch = optional_text(object, "executorch");
  conditions.machine = optional_text(object, "machine");
  conditions.threads = optional_number(object, "threads", 1);
  return conditions;
}

std::optional<SweepValue> optional_sweep(const Json& object) {
  for (const SweepValue::Axis axis : {SweepValue::Axis::kSize, SweepValue::Axis::kThreads}) {
    if (const auto value = optional_number(member(object, "sweep"), name_of(axis), 1, limits::kPlannedBytes))
      return SweepValue{axis, *value};
  }
  return std::nullopt;
}

}  // namespace etinspect
