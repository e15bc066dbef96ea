#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace etinspect {

using Ticks = std::uint64_t;

/// `kTicks` is a clock whose rate is unknown.
enum class Unit { kNs, kUs, kMs, kS, kCycles, kTicks, kBytes, kCount };

std::string_view name_of(Unit unit);
std::optional<Unit> parse_unit(std::string_view text);
/// Nanoseconds in one `unit`; 0 if it is not a unit of time.
double nanoseconds_in(Unit unit);
inline bool is_time(Unit unit) { return nanoseconds_in(unit) > 0; }

/// The unit of an ETDump's timestamps: a unit of time, or CPU cycles, whose frequency may be known.
struct Timebase {
  Unit tick = Unit::kNs;
  std::optional<double> hertz;

  /// Null for cycles of an unknown frequency.
  [[nodiscard]] std::optional<double> nanoseconds_per_tick() const;
  /// The unit for a report: `wanted` if given, else ms, or cycles if their frequency is unknown. Fails if the
  /// ticks cannot be converted to `wanted`.
  [[nodiscard]] Unit output_unit(std::optional<Unit> wanted) const;
};

/// Converts a logged number, such as ticks, to the unit of a report.
struct Scale {
  Unit unit = Unit::kMs;
  // Kept apart because dividing by 1e6 is exact where multiplying by 1e-6 is not.
  double multiplier = 1;
  double divisor = 1;

  double operator()(double logged) const { return logged * multiplier / divisor; }
  [[nodiscard]] std::vector<double> all(std::vector<double> logged) const {
    for (double& figure : logged) figure = (*this)(figure);
    return logged;
  }
};

/// The scale for the runtime's ticks. `output` comes from `Timebase::output_unit`.
Scale scale_of(const Timebase& timebase, Unit output);
/// The scale for numbers that a backend logged in the unit `logged`. Only times are converted. An NPU's
/// cycles stay cycles, since the CPU's frequency does not apply to them.
Scale scale_of(Unit logged, Unit output);

/// A number as a person types it: "12 ms", "12MS", "0.012s", "40%", "6M cycles", "256KiB".
struct Quantity {
  /// A percentage is stored as a fraction.
  double value = 0;
  std::optional<Unit> unit;
  bool is_percentage = false;
  /// As in "40/s".
  bool is_rate = false;
};
Quantity parse_quantity(std::string_view text);

/// "5%" as 0.05. A bare number other than 0 is refused, since "0.5" could mean 0.5% or 50%.
double parse_percentage(std::string_view text);
/// "250MHz" as ticks per second.
double parse_frequency(std::string_view text);
/// Converts a time or a number of cycles to the unit `output`. Fails if the timebase cannot convert it.
double in_unit(const Quantity& quantity, const Timebase& timebase, Unit output);

}  // namespace etinspect
