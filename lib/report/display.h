#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/report.h"

namespace etinspect {

/// Writes figures for people: three digits in a unit that suits each, unless the user chose one.
struct Figures {
  std::optional<Unit> chosen;

  [[nodiscard]] std::string operator()(double value, Unit unit) const;
  /// With a sign.
  [[nodiscard]] std::string change(double value, Unit unit) const;
  /// The field of a row that has a `unit`; empty if it is null.
  [[nodiscard]] std::string of(const Json& row, std::string_view field) const;
  [[nodiscard]] TableColumn column(std::string heading, std::string field, int expendable = 0) const;
};

std::string percent(double fraction);
std::string signed_percent(double fraction);
/// Four significant digits.
std::string plain_number(double value);
/// Any field on one line; empty for null. A source is `file:line`.
std::string field_text(const Json& value);

/// "addmm" for "aten.addmm.default", "add.Tensor" for "aten.add.Tensor".
std::string short_op(std::string_view op);
/// "models.py:15"
std::string short_source(const Json& source);

/// A table's last row, which stands for those that are not shown, has this field: what it says.
inline constexpr std::string_view kRestField = "rest";

TableColumn field_column(std::string heading, std::string field, Fit fit, int expendable = 0,
                         Style style = Style::kPlain);
TableColumn number_column(std::string heading, std::string field, int expendable = 0);
TableColumn percent_column(std::string heading, std::string field, int expendable = 0);
/// The longest bar is the largest `field` among `rows`.
TableColumn bar_column(const Rows& rows, std::string field, int expendable = 0);
TableColumn op_column(int expendable = 0);
/// Marks a row whose `link` is inferred with `~`.
TableColumn module_column(int expendable = 0);
TableColumn source_column(int expendable = 0);

inline Line note(std::string text) { return {{std::move(text), Style::kDim}}; }
inline Line caution(std::string text) { return {{std::move(text), Style::kCaution}}; }

}  // namespace etinspect
