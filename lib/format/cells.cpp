#include "format/cells.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "report/display.h"

namespace etinspect {

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += cell_width(take_code_point(text));
  return width;
}

std::string cut_to_width(std::string_view text, std::size_t width, bool keep_end) {
  const std::size_t whole = display_width(text);
  if (whole <= width) return std::string(text);
  if (width == 0) return {};
  std::string_view rest = text;
  for (std::size_t passed = 0;;) {
    const std::size_t kept = text.size() - rest.size();
    passed += cell_width(take_code_point(rest));
    if (keep_end && whole - passed < width) return "…" + std::string(rest);
    if (!keep_end && passed >= width) return std::string(text.substr(0, kept)) + "…";
  }
}

std::string draw_bar(double length, std::size_t width) {
  constexpr std::array<std::string_view, 8> kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths =
      static_cast<std::size_t>(std::lround(std::clamp(length, 0.0, 1.0) * static_cast<double>(width * 8)));
  std::string bar;
  for (std::size_t i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + std::string(kEighths.at(eighths == 0 && length > 0 ? 1 : eighths % 8));
}

bool Grid::may_spill(std::size_t column, std::size_t row) const {
  if (columns[column].spec->fit != Fit::kCutEnd || column + 1 == columns.size()) return false;
  const Column& next = columns[column + 1];
  return next.spec->fit >= Fit::kCutEnd && next.spec->expendable == 0 && next.cells[row].text.empty();
}

Grid evaluate(const Table& table) {
  Grid grid;
  if (table.rows.empty()) return grid;
  grid.rest = text_in(member(table.rows.back(), kRestField));
  for (const TableColumn& spec : table.columns) {
    Grid::Column column{&spec};
    bool has_content = false;
    for (const Json& row : table.rows) {
      Text& cell = column.cells.emplace_back(spec.cell(row));
      cell.text = printable(cell.text);
      column.is_bar |= cell.bar.has_value();
      has_content |= cell.bar || !cell.text.empty();
    }
    if (has_content) grid.columns.push_back(std::move(column));
  }
  return grid;
}

}  // namespace etinspect
