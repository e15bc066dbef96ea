// Sorting rows by a field, or by a column of a table.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/table.h"

namespace etinspect {

/// What one row is sorted by: a number, text, or nothing.
struct SortKey {
  bool is_null = true;
  double number = 0;
  std::string text;
};

SortKey sort_key(const Field& field, const void* row, const View& view);
/// A column that shows no single field is sorted by what its cells say.
SortKey sort_key(const Table::Column& column, const void* row, const View& view);

/// `keys` has an entry for each row. Unless `descending` says otherwise, numbers go largest first and text
/// from A to Z. Nulls always come last.
void sort_rows(Sheet& sheet, const std::vector<SortKey>& keys, std::optional<bool> descending);

/// The column with this heading, in any letter case. Null if there is none.
const Table::Column* column_headed(const Table& table, std::string_view heading);

/// The field that holds the column's values in full: the one that it shows, or else the one that has the name
/// of its heading, as `snr` for "SNR". Null if there is neither.
const Field* field_behind(const Table& table, const Table::Column& column, const View& view);

}  // namespace etinspect
