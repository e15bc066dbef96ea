#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace etinspect {

/// Formats times and sizes for people, with three digits and in the unit that reads best.
struct Figures {
  /// From --unit: the unit for all times.
  std::optional<Unit> chosen;

  [[nodiscard]] std::string operator()(double value, Unit unit) const;
  /// Formats a difference, with "+" before a positive one.
  [[nodiscard]] std::string change(double value, Unit unit) const;
};

std::string percent(double fraction);
std::string signed_percent(double fraction);
/// A whole number in full, and any other to four significant digits.
std::string plain_number(double value);
/// The first number in a table's cell, with times in nanoseconds and sizes in bytes: 1500 for "1.50 µs".
std::optional<double> read_figure(std::string_view cell);

// Numbers that know how they are shown. In JSON each is its plain `value`.

struct Amount {
  double value = 0;
  Unit unit = Unit::kMs;

  [[nodiscard]] std::string text(const Figures& figures) const { return figures(value, unit); }
};

/// An amount that is shown with its sign.
struct Delta {
  double value = 0;
  Unit unit = Unit::kMs;

  [[nodiscard]] std::string text(const Figures& figures) const { return figures.change(value, unit); }
};

/// A fraction, shown as a percentage.
struct Share {
  double value = 0;

  [[nodiscard]] std::string text(const Figures& /*figures*/) const { return percent(value); }
};

/// A fraction, shown as a percentage with its sign.
struct Change {
  double value = 0;

  [[nodiscard]] std::string text(const Figures& /*figures*/) const { return signed_percent(value); }
};

inline Amount amount(double logged, const Scale& scale) { return {scale(logged), scale.unit}; }
inline std::optional<Amount> amount(std::optional<double> logged, const Scale& scale) {
  return logged ? std::optional(amount(*logged, scale)) : std::nullopt;
}
inline Amount bytes_amount(std::uint64_t bytes) { return {static_cast<double>(bytes), Unit::kBytes}; }

}  // namespace etinspect
