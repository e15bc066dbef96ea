// A report builds its tables and its JSON rows separately. Matching the two lets --top and --sort pick the
// same rows in JSON and CSV as in the table, with no code for it in each report.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "table/table.h"

namespace etinspect {

/// For each of `rows`, the position of the row of `shown` that stands for it, if any.
///
/// Rows of one type match if all their fields are equal, one to one. Rows of different types match if the
/// fields in `link.key` are equal, and then one row of `shown` can stand for several.
std::vector<std::optional<std::size_t>> match_rows(const Sheet& rows, const Sheet& shown,
                                                   const TableLink& link, const View& view);

}  // namespace etinspect
