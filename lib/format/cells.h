#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace etinspect {

/// Terminal cells that printable UTF-8 takes: two for a wide character, none for a combining one.
std::size_t display_width(std::string_view text);

/// At most `width` cells, with an ellipsis where text was left out.
std::string cut_to_width(std::string_view text, std::size_t width, bool keep_end);

/// A bar of up to `width` cells, in eighths of a cell.
std::string draw_bar(double length, std::size_t width);

/// A table's cells as printable text, without the columns that hold nothing.
struct Grid {
  struct Column {
    const TableColumn* spec = nullptr;
    std::vector<Text> cells;
    bool is_bar = false;
  };
  std::vector<Column> columns;
  /// What the last row says, if it stands for the rows that are not shown.
  std::string rest;

  /// Whether the cell is text that may run on into an empty cell to its right, which always stays.
  [[nodiscard]] bool may_spill(std::size_t column, std::size_t row) const;
};
Grid evaluate(const Table& table);

}  // namespace etinspect
