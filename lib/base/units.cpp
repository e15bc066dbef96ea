#include "base/units.h"

#include <array>
#include <cmath>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

struct UnitInfo {
  Unit unit;
  std::string_view name;
  /// 0 for a unit that is not a time.
  double nanoseconds;
};

constexpr auto kUnits = std::to_array<UnitInfo>({
    {Unit::kNs, "ns", 1},
    {Unit::kUs, "us", 1e3},
    {Unit::kMs, "ms", 1e6},
    {Unit::kS, "s", 1e9},
    {Unit::kCycles, "cycles", 0},
    {Unit::kTicks, "ticks", 0},
    {Unit::kBytes, "bytes", 0},
    {Unit::kCount, "count", 0},
});

struct TypedNumber {
  double value;
  std::string suffix;
};

/// Removes thousands separators from `number`. A comma counts as one only where it cannot be a decimal comma:
/// "1,234,567" and "1,234.5" are accepted, and "1,234" is refused as ambiguous.
std::string without_separators(std::string_view number, std::string_view whole) {
  const std::vector<std::string_view> groups = split(before(number, "."), ',');
  bool grouped = !contains(number.substr(before(number, ".").size()), ",");
  for (std::size_t i = 1; i < groups.size(); ++i) grouped = grouped && groups[i].size() == 3;
  if (!grouped || (groups.size() == 2 && !contains(number, "."))) {
    fail("the comma in '{}' is ambiguous; write decimals with a point, and no thousands mark", whole);
  }
  std::string digits(number);
  std::erase_if(digits, [](char c) { return c == ',' || c == '_'; });
  return digits;
}

TypedNumber split_number(std::string_view text) {
  std::string_view rest = trim(text);
  consume(rest, "+");
  std::size_t end = std::min(rest.find_first_not_of("0123456789.,_"), rest.size());
  if (end + 1 < rest.size() && (rest[end] == 'e' || rest[end] == 'E')) {
    end = std::min(rest.find_first_not_of("0123456789", end + 2), rest.size());
  }
  const auto value = parse_number<double>(without_separators(rest.substr(0, end), text));
  if (!value || !std::isfinite(*value)) fail("'{}' does not start with a number of 0 or more", text);
  rest = trim(rest.substr(end));
  // Word processors put a no-break space between a number and its unit.
  if (!consume(rest, "\u00A0")) consume(rest, "\u202F");
  return {*value, lower(rest)};
}

std::optional<double> multiplier_of(std::string_view prefix) {
  if (prefix.empty()) return 1;
  if (prefix == "k") return 1e3;
  if (prefix == "m") return 1e6;
  if (prefix == "g") return 1e9;
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Unit unit) { return std::ranges::find(kUnits, unit, &UnitInfo::unit)->name; }

std::optional<Unit> parse_unit(std::string_view text) {
  const std::string name = lower(text);
  for (const UnitInfo& known : kUnits) {
    if (name == known.name) return known.unit;
  }
  std::string_view singular = name;
  if (singular.size() > 3 && singular.ends_with('s')) singular.remove_suffix(1);
  if (singular == "nsec" || singular == "nanosecond") return Unit::kNs;
  if (singular == "\u00B5s" || singular == "\u03BCs" || singular == "usec" || singular == "microsecond") {
    return Unit::kUs;
  }
  if (singular == "msec" || singular == "millisecond") return Unit::kMs;
  if (singular == "sec" || singular == "second") return Unit::kS;
  if (singular == "cycle") return Unit::kCycles;
  return std::nullopt;
}

double nanoseconds_in(Unit unit) { return std::ranges::find(kUnits, unit, &UnitInfo::unit)->nanoseconds; }

std::optional<double> Timebase::nanoseconds_per_tick() const {
  if (is_time(tick)) return nanoseconds_in(tick);
  if (hertz) return 1e9 / *hertz;
  return std::nullopt;
}

Unit Timebase::output_unit(std::optional<Unit> wanted) const {
  if (!wanted) return nanoseconds_per_tick() ? Unit::kMs : Unit::kCycles;
  if (is_time(*wanted) && !nanoseconds_per_tick()) {
    fail("the ticks are cycles, which cannot be given in {} without --frequency", name_of(*wanted));
  }
  if (!is_time(*wanted) && is_time(tick)) {
    fail("the ticks are {}, which cannot be given in {}; if they are cycles, add --tick-unit cycles",
         name_of(tick), name_of(*wanted));
  }
  return *wanted;
}

Scale scale_of(const Timebase& timebase, Unit output) {
  if (!is_time(output)) return {output};
  return {output, timebase.nanoseconds_per_tick().value_or(1), nanoseconds_in(output)};
}

Scale scale_of(Unit logged, Unit output) {
  if (!is_time(logged)) return {logged};
  const Unit unit = is_time(output) ? output : Unit::kMs;
  return {unit, nanoseconds_in(logged), nanoseconds_in(unit)};
}

Quantity parse_quantity(std::string_view text) {
  const auto [value, suffix] = split_number(text);
  if (suffix == "%" || suffix == "percent") return {value / 100, std::nullopt, true};
  if (const auto unit = parse_unit(suffix)) return {value, unit};
  if (suffix.ends_with("/s") && (suffix.size() == 2 || suffix.starts_with("tok")))
    return {.value = value, .is_rate = true};
  constexpr auto kSizes = std::to_array<std::pair<std::string_view, double>>({{"b", 1},
                                                                              {"kb", 1e3},
                                                                              {"mb", 1e6},
                                                                              {"gb", 1e9},
                                                                              {"kib", 1 << 10},
                                                                              {"mib", 1 << 20},
                                                                              {"gib", 1 << 30}});
  for (const auto& [name, bytes] : kSizes) {
    if (suffix == name) return {value * bytes, Unit::kBytes};
  }
  const std::string_view view = suffix;
  if (const auto multiplier = multiplier_of(view.substr(0, 1))) {
    const std::string_view rest = trim(view.substr(std::min<std::size_t>(1, view.size())));
    if (rest.empty()) return {value * *multiplier};
    if (const auto unit = parse_unit(rest); unit && !is_time(*unit)) return {value * *multiplier, unit};
  }
  fail("'{}' has an unknown unit; use ns, us, ms, s, cycles, %, /s, or bytes such as MB or KiB", text);
}

double parse_percentage(std::string_view text) {
  const Quantity quantity = parse_quantity(text);
  if (!quantity.is_percentage && (quantity.value != 0 || quantity.unit)) {
    fail("'{}' is not a percentage, such as 5%", text);
  }
  return quantity.value;
}

double parse_frequency(std::string_view text) {
  auto [value, suffix] = split_number(text);
  if (suffix.ends_with("hz")) suffix.resize(suffix.size() - 2);
  const auto multiplier = multiplier_of(suffix);
  if (!multiplier || value <= 0) fail("'{}' is not a frequency, such as 250MHz", text);
  return value * *multiplier;
}

double in_unit(const Quantity& quantity, const Timebase& timebase, Unit output) {
  if (!quantity.unit || !(is_time(*quantity.unit) || quantity.unit == Unit::kCycles))
    fail("it needs a unit: ns, us, ms, s or cycles");
  const Unit typed = timebase.output_unit(quantity.unit);
  if (typed == output) return quantity.value;
  if (!is_time(typed)) return scale_of(timebase, output)(quantity.value);
  const double nanoseconds = quantity.value * nanoseconds_in(typed);
  return nanoseconds /
         (is_time(output) ? nanoseconds_in(output) : timebase.nanoseconds_per_tick().value_or(1));
}

}  // namespace etinspect
