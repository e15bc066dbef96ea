#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pattern.h"
#include "table/table.h"

namespace etinspect {

struct SortOrder {
  /// A field's name, or a table's heading.
  std::string field;
  /// Null sorts numbers largest first and text from A to Z.
  std::optional<bool> descending;
};

SortOrder parse_sort_order(std::string_view text);

/// The rows and columns that the user chose.
struct Selection {
  std::optional<SortOrder> sort;
  /// From --top: how many rows to keep, or 0 for all.
  std::optional<std::size_t> top;
  std::optional<Pattern> filter;
  std::vector<std::string> columns;
  Keyed<std::string> tags;

  /// Whether rows are sorted or filtered. A tree is then shown as a flat list, since a row may no longer be
  /// under its parent.
  [[nodiscard]] bool reorders() const { return sort || filter; }
  [[nodiscard]] bool chooses_anything() const {
    return reorders() || top.value_or(0) > 0 || !columns.empty();
  }
};

/// The rows and columns that JSON, NDJSON, CSV and TSV write.
struct Selected {
  struct Column {
    std::string name;
    /// Null for a tag, whose value is `constant`.
    const Field* field = nullptr;
    std::string constant;
  };

  [[nodiscard]] Json object(std::size_t row) const;
  [[nodiscard]] Json flat(std::size_t row, const Column& column) const;

  Sheet sheet;
  View view;
  std::vector<Column> columns;
};

/// The tables of a report, which are built only if they are needed.
struct Tables {
  std::function<std::vector<Section>()> sections;
  TableLink link;
};

/// Selects among a report's JSON rows. --top without --sort keeps the rows that `tables` would show, and
/// --sort also takes their headings. Fails on a name that is neither a field nor a heading.
Selected select_rows(Sheet sheet, const Selection& selection, const View& view, const Tables& tables = {});

/// Selects in each of a report's tables. With --columns, or a --sort field that no table has, the result is
/// one table of the JSON `rows` instead.
std::vector<Section> select_sections(const Tables& tables, const std::function<Sheet()>& rows,
                                     const Selection& selection, const View& view);

}  // namespace etinspect
