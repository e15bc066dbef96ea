#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/field.h"

namespace etinspect {

/// How a column gives way in a narrow terminal. Figures are right-aligned and never cut.
enum class Fit { kFigure, kWhole, kCutEnd, kCutStart };

inline bool may_be_cut(Fit fit) { return fit == Fit::kCutEnd || fit == Fit::kCutStart; }

struct ColumnLook {
  /// For a declared field, the default is its name.
  std::optional<std::string> heading;
  /// The highest goes first when there is no room; 0 always stays.
  int expendable = 0;
  /// For a declared field, the default follows from its type.
  std::optional<Fit> fit;
  /// Of the cells that have none of their own.
  Style style = Style::kPlain;
  /// Whether the last row adds up the rows that are not shown.
  bool summed = false;
  /// Other columns go before this one is cut to less.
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

  /// A column that is put together from several fields. `cell` turns a row into `Text`.
  template <typename Cell>
  void compose(ColumnLook look, Cell cell) {
    columns.push_back({std::move(look)});
    restyle(cell);
  }

  /// Gives the last column other cells.
  template <typename Cell>
  void restyle(Cell cell) {
    columns.back().cell = [cell](const void* row, const View&) -> Text { return cell(typed(row)); };
  }

  /// The longest bar is the largest `size` of a row.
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

  /// Whether the cell is text that may run on into an empty cell to its right, which always stays.
  [[nodiscard]] bool may_spill(std::size_t column, std::size_t row) const;

  std::vector<Column> columns;
  std::size_t rows = 0;
  /// What the last row says, if it stands for the rows that are not shown.
  std::string rest;
  bool rest_has_sums = false;
};

/// How many of the table's rows are shown.
inline std::size_t shown_rows(const Table& table) {
  return table.default_top == 0 ? table.sheet.rows.size()
                                : std::min(table.default_top, table.sheet.rows.size());
}

}  // namespace etinspect
