#include "table/row_order.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "base/text.h"

namespace etinspect {

SortKey sort_key(const Field& field, const void* row, const View& view) {
  const Json value = field.flat(row, view);
  if (value.is_null()) return {};
  const double number = value.is_boolean() ? static_cast<double>(value.get<bool>()) : number_in(value);
  return std::isnan(number) ? SortKey{false, 0, plain_text(value)} : SortKey{false, number};
}

SortKey sort_key(const Table::Column& column, const void* row, const View& view) {
  const Text cell = column.cell(row, view);
  if (cell.bar) return {false, *cell.bar};
  if (cell.text.empty()) return {};
  if (column.look.fit.value_or(Fit::kFigure) != Fit::kFigure) return {false, 0, cell.text};
  const std::optional<double> number = read_figure(cell.text);
  return number ? SortKey{false, *number} : SortKey{};
}

void sort_rows(Sheet& sheet, const std::vector<SortKey>& keys, std::optional<bool> descending) {
  const bool goes_down =
      descending.value_or(std::ranges::all_of(keys, [](const SortKey& key) { return key.text.empty(); }));
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t first, std::size_t second) {
    if (keys[first].is_null != keys[second].is_null) return keys[second].is_null;
    const SortKey& low = keys[goes_down ? second : first];
    const SortKey& high = keys[goes_down ? first : second];
    return std::tie(low.number, low.text) < std::tie(high.number, high.text);
  });
  sheet.rows = mapped(order, [&](std::size_t position) { return sheet.rows[position]; });
}

const Table::Column* column_headed(const Table& table, std::string_view heading) {
  const auto found = std::ranges::find_if(table.columns, [&](const Table::Column& column) {
    return !heading.empty() && lower(column.look.heading.value_or("")) == lower(heading);
  });
  return found == table.columns.end() ? nullptr : &*found;
}

const Field* field_behind(const Table& table, const Table::Column& column, const View& view) {
  if (column.field != nullptr) return column.field;
  return table.sheet.find(lower(column.look.heading.value_or("")), view);
}

}  // namespace etinspect
