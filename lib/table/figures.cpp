#include "table/figures.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/text.h"

namespace etinspect {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (size >= 99.95 || size == 0) return with_thousands(value);
  if (size < 0.9995)
    return fmt::format("{:.{}f}", value, std::min(2 - static_cast<int>(std::floor(std::log10(size))), 12));
  return fmt::format("{:.{}f}", value, size >= 9.995 ? 1 : 2);
}

std::string bytes_text(double bytes) {
  constexpr std::array<std::string_view, 4> kUnits = {"KiB", "MiB", "GiB", "TiB"};
  if (std::abs(bytes) < 1024) return with_thousands(bytes) + " B";
  std::size_t unit = 0;
  for (bytes /= 1024; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); bytes /= 1024) ++unit;
  return fmt::format("{} {}", three_digits(bytes), kUnits.at(unit));
}

}  // namespace

std::string Figures::operator()(double value, Unit unit) const {
  if (unit == Unit::kBytes) return bytes_text(value);
  if (unit == Unit::kCount) return with_thousands(value);
  if (!is_time(unit)) return fmt::format("{} {}", with_thousands(value), name_of(unit));
  const double nanoseconds = value * nanoseconds_in(unit);
  Unit shown = Unit::kNs;
  for (const Unit larger : {Unit::kUs, Unit::kMs, Unit::kS}) {
    if (std::abs(nanoseconds) >= 0.9995 * nanoseconds_in(larger)) shown = larger;
  }
  if (chosen && is_time(*chosen)) shown = *chosen;
  const double amount = nanoseconds / nanoseconds_in(shown);
  return fmt::format("{} {}", shown == Unit::kNs ? with_thousands(amount) : three_digits(amount),
                     shown == Unit::kUs ? "µs" : name_of(shown));
}

std::string Figures::change(double value, Unit unit) const {
  return (value > 0 ? "+" : "") + (*this)(value, unit);
}

std::string percent(double fraction) {
  if (std::isnan(fraction)) return "-";
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", fraction * 100);
}

std::string signed_percent(double fraction) {
  const std::string text = fmt::format("{:+.1f}%", fraction * 100);
  return text == "-0.0%" ? "+0.0%" : text;
}

std::string plain_number(double value) {
  const bool needs_no_fraction = value == std::floor(value) || std::abs(value) >= 1e4;
  return needs_no_fraction && std::abs(value) < 1e15 ? with_thousands(value) : fmt::format("{:.4g}", value);
}

std::optional<double> read_figure(std::string_view cell) {
  constexpr auto kFactors = std::to_array<std::pair<std::string_view, double>>({{"µs", 1e3},
                                                                                {"ms", 1e6},
                                                                                {"s", 1e9},
                                                                                {"KiB", 0x1p10},
                                                                                {"MiB", 0x1p20},
                                                                                {"GiB", 0x1p30},
                                                                                {"TiB", 0x1p40},
                                                                                {"k", 1e3},
                                                                                {"K", 1e3},
                                                                                {"M", 1e6},
                                                                                {"G", 1e9},
                                                                                {"T", 1e12}});
  const double infinity = std::numeric_limits<double>::infinity();
  if (contains(cell, "inf") || contains(cell, "∞")) return cell.starts_with('-') ? -infinity : infinity;
  const std::size_t start = cell.find_first_of("0123456789");
  if (start == std::string_view::npos) return std::nullopt;
  const std::size_t end = std::min(cell.find_first_not_of("0123456789.,e+-", start), cell.size());
  std::string digits(cell.substr(start, end - start));
  std::erase(digits, ',');
  // A range such as "3-7" is read as its first number.
  const std::optional<double> number =
      parse_number<double>(before(digits, contains(digits, "e") ? " " : "-"));
  if (!number) return std::nullopt;
  const std::string_view unit = before(trim(cell.substr(end)), " ");
  const auto* factor = std::ranges::find(kFactors, unit, &std::pair<std::string_view, double>::first);
  return (cell.substr(0, start).ends_with('-') ? -*number : *number) *
         (factor == kFactors.end() ? 1 : factor->second);
}

}  // namespace etinspect
