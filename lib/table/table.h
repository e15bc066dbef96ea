#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/field.h"

namespace etinspect {

/// How a column's cells are shortened in a narrow terminal. `kFigure` is right-aligned and `kWhole` is
/// left-aligned, and neither is ever cut.
enum class Fit { kFigure, kWhole, kCutEnd, kCutStart };

inline bool may_be_cut(Fit fit) { return fit == Fit::kCutEnd || fit == Fit::kCutStart; }

struct ColumnLook {
  /// For a declared field, the default is its name.
  std::optional<std::string> heading;
  /// When the terminal is too narrow, the column with the highest number is dropped first; 0 is never
  /// dropped.
  int expendable = 0;
  /// For a declared field, the default follows from its type.
  std::optional<Fit> fit;
  /// The style of the cells that set none themselves.
  Style style = Style::kPlain;
  /// Whether the last row adds up the rows that are not shown.
  bool summed = false;
  /// Expendable columns are dropped before this one is cut to less than this width.
  std::size_t readable_width = 22;
};

/// Rows as people read them. `TableOf` builds one.
struct Table {
  struct Column {
    ColumnLook look;
    std::function<Text(const void* row, const View&)> cell;
    /// The field that it shows, if it is a declared one.
    const Field* field = nullptr;
  };
  /// Explains a mark or a term under the table, if a row that is shown needs it.
  struct Footnote {
    std::function<bool(const void* row)> is_needed;
    std::string text;
  };

  /// Shows a declared field, in the cell that its type gives it.
  void show(std::string_view name, ColumnLook look = {});

  Sheet sheet;
  /// How many rows show unless --top says otherwise; 0 for all.
  std::size_t default_top = 0;
  std::vector<Column> columns;
  std::vector<Footnote> footnotes;
};

template <typename Row>
struct TableOf : Table {
  explicit TableOf(std::vector<Row> rows, std::size_t top = 0) : Table{std::move(rows), top} {}

  /// Adds a column that is computed from the row. `cell` turns a row into `Text`.
  template <typename Cell>
  void compose(ColumnLook look, Cell cell) {
    columns.push_back({std::move(look)});
    restyle(cell);
  }

  /// Replaces the cells of the column that was added last.
  template <typename Cell>
  void restyle(Cell cell) {
    columns.back().cell = [cell](const void* row, const View&) -> Text { return cell(typed(row)); };
  }

  /// Adds a column of bars. The row with the largest `size` gets the full length.
  template <typename Size>
  void bar(int expendable, Size size) {
    double largest = 0;
    for (const void* row : sheet.rows) largest = std::fmax(largest, size(typed(row)));
    compose({"", expendable, Fit::kWhole}, [=](const Row& row) {
      const double length = size(row) / largest;
      return std::isnan(length) ? Text{} : Text{"", Style::kAccent, length};
    });
  }

  template <typename Test>
  void footnote(Test is_needed, std::string text) {
    footnotes.push_back({[is_needed](const void* row) { return is_needed(typed(row)); }, std::move(text)});
  }

  template <typename Test>
  [[nodiscard]] bool has(Test test) const {
    return std::ranges::any_of(sheet.rows, [&](const void* row) { return test(typed(row)); });
  }

 private:
  static const Row& typed(const void* row) { return *static_cast<const Row*>(row); }
};

/// Needed only by a report whose tables have another type of row than its JSON has, as in `events`. It lets
/// --top and --sort follow the tables in JSON and CSV.
struct TableLink {
  /// The fields that both types have, and that together identify a row.
  std::vector<std::string_view> key;
  /// Fields of the table, each with its name in the JSON rows.
  std::vector<std::pair<std::string_view, std::string_view>> renamed;
};

/// A table, which may be empty, with the lines above and below it.
struct Section {
  std::vector<Line> lead;
  Table table;
  std::vector<Line> notes;
};

/// The cells of a table's first rows as printable text, without the columns that hold nothing.
struct Grid {
  struct Column {
    std::string heading;
    Fit fit = Fit::kFigure;
    int expendable = 0;
    std::size_t readable_width = 0;
    std::vector<Text> cells;
    bool is_bar = false;
  };

  Grid(const Table& table, const View& view);

  /// Whether the cell's text may overflow into the cell to its right, which is empty and is never dropped.
  [[nodiscard]] bool may_spill(std::size_t column, std::size_t row) const;

  std::vector<Column> columns;
  std::size_t rows = 0;
  /// Such as "12 more rows", if the last row stands for the rows that are not shown.
  std::string rest;
  bool rest_has_sums = false;
};

/// How many of the table's rows are shown.
inline std::size_t shown_rows(const Table& table) {
  return table.default_top == 0 ? table.sheet.rows.size()
                                : std::min(table.default_top, table.sheet.rows.size());
}

}  // namespace etinspect
