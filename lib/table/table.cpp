#include "table/table.h"

#include <span>
#include <stdexcept>

#include "base/text.h"

namespace etinspect {

void Table::show(std::string_view name, ColumnLook look) {
  const auto field = std::ranges::find(sheet.fields, name, &Field::name);
  if (field == sheet.fields.end())
    throw std::logic_error("a table shows the undeclared field " + std::string(name));
  if (!look.heading) look.heading = name;
  if (!look.fit) look.fit = field->is_figure ? Fit::kFigure : Fit::kCutEnd;
  columns.push_back({std::move(look), field->cell, &*field});
}

Grid::Grid(const Table& table, const View& view) : rows(shown_rows(table)) {
  const std::span shown = std::span(table.sheet.rows).first(rows);
  const std::span hidden = std::span(table.sheet.rows).subspan(rows);
  if (!hidden.empty()) {
    rest = counted(hidden.size(), "more row") + "; --top 0 shows all";
    ++rows;
  }
  for (const auto& [look, cell, field] : table.columns) {
    Column column{printable(look.heading.value_or("")), look.fit.value_or(Fit::kFigure), look.expendable,
                  look.readable_width};
    for (const void* row : shown) column.cells.push_back(cell(row, view));
    if (!hidden.empty()) column.cells.push_back(look.summed ? field->total(hidden, view) : Text{});
    rest_has_sums |= look.summed;
    bool has_content = false;
    for (Text& text : column.cells) {
      text.text = printable(text.text);
      if (text.style == Style::kPlain) text.style = look.style;
      column.is_bar |= text.bar.has_value();
      has_content |= text.bar || !text.text.empty();
    }
    if (has_content) columns.push_back(std::move(column));
  }
}

bool Grid::may_spill(std::size_t column, std::size_t row) const {
  if (columns[column].fit != Fit::kCutEnd || column + 1 == columns.size()) return false;
  const Column& next = columns[column + 1];
  return may_be_cut(next.fit) && next.expendable == 0 && next.cells[row].text.empty();
}

}  // namespace etinspect
