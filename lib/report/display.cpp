#include "report/display.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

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

template <typename Format>
TableColumn figure_column(std::string heading, std::string field, int expendable, Format format) {
  const auto cell = [field = std::move(field), format](const Json& row) -> Text {
    const double value = number_in(member(row, field));
    return {std::isnan(value) ? "" : format(value)};
  };
  return {std::move(heading), Fit::kFigure, cell, expendable};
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

std::string Figures::of(const Json& row, std::string_view field) const {
  const double value = number_in(member(row, field));
  const std::optional<Unit> unit = parse_unit(text_in(member(row, "unit")));
  if (std::isnan(value)) return {};
  return unit ? (*this)(value, *unit) : percent(value);
}

TableColumn Figures::column(std::string heading, std::string field, int expendable) const {
  return {std::move(heading), Fit::kFigure,
          [*this, field = std::move(field)](const Json& row) { return Text{of(row, field)}; }, expendable};
}

std::string percent(double fraction) {
  if (std::isnan(fraction)) return "-";
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", fraction * 100);
}

std::string signed_percent(double fraction) { return fmt::format("{:+.1f}%", fraction * 100); }
std::string plain_number(double value) { return fmt::format("{:.4g}", value); }

std::string field_text(const Json& value) {
  if (value.is_null() || value.is_string()) return text_in(value);
  if (value.size() == 3 && member(value, "file").is_string() && member(value, "line").is_number()) {
    return fmt::format("{}:{}", text_in(member(value, "file")), json_text(member(value, "line")));
  }
  return json_text(value);
}

std::string short_op(std::string_view op) {
  for (const std::string_view prefix : {"aten.", "dim_order_ops.", "quantized_decomposed."})
    consume(op, prefix);
  if (op.ends_with(".default")) op.remove_suffix(std::string_view(".default").size());
  return std::string(op);
}

std::string short_source(const Json& source) {
  const std::string full = field_text(source);
  return std::string(after_last(after_last(full, "/"), "\\"));
}

TableColumn field_column(std::string heading, std::string field, Fit fit, int expendable, Style style) {
  return {std::move(heading), fit,
          [field = std::move(field), style](const Json& row) {
            return Text{field_text(member(row, field)), style};
          },
          expendable};
}

TableColumn number_column(std::string heading, std::string field, int expendable) {
  return figure_column(std::move(heading), std::move(field), expendable, [](double value) {
    return value == std::floor(value) && std::abs(value) < 1e15 ? with_thousands(value) : plain_number(value);
  });
}

TableColumn percent_column(std::string heading, std::string field, int expendable) {
  return figure_column(std::move(heading), std::move(field), expendable, percent);
}

TableColumn bar_column(const Rows& rows, std::string field, int expendable) {
  double largest = 0;
  for (const Json& row : rows) largest = std::fmax(largest, number_in(member(row, field)));
  const auto cell = [field = std::move(field), largest](const Json& row) -> Text {
    const double length = number_in(member(row, field)) / largest;
    if (std::isnan(length) || row.contains(kRestField)) return {};
    return {"", Style::kAccent, length};
  };
  return {"", Fit::kWhole, cell, expendable};
}

TableColumn op_column(int expendable) {
  return {"op", Fit::kCutEnd, [](const Json& row) { return Text{short_op(text_in(member(row, "op")))}; },
          expendable};
}

TableColumn module_column(int expendable) {
  const auto cell = [](const Json& row) -> Text {
    const Json& module = member(row, "module");
    const std::string mark = member(row, "link") == "inferred" ? " ~" : "";
    if (module.is_null()) return {std::string(trim(mark)), Style::kDim};
    return text_in(module).empty() ? Text{"(root)" + mark, Style::kDim} : Text{text_in(module) + mark};
  };
  return {"module", Fit::kCutStart, cell, expendable};
}

TableColumn source_column(int expendable) {
  return {"source", Fit::kCutStart,
          [](const Json& row) {
            return Text{short_source(member(row, "source")), Style::kDim};
          },
          expendable};
}

}  // namespace etinspect
