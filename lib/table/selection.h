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
  std::string field;
  /// Null sorts numbers largest first and text from A to Z.
  std::optional<bool> descending;
};

SortOrder parse_sort_order(std::string_view text);

/// The rows and columns that the user chose.
struct Selection {
  std::optional<SortOrder> sort;
  /// 0 shows all.
  std::optional<std::size_t> top;
  std::optional<Pattern> filter;
  std::vector<std::string> columns;
  Keyed<std::string> tags;

  /// Sorting and filtering make nonsense of a tree's indentation.
  [[nodiscard]] bool reorders() const { return sort || filter; }
  [[nodiscard]] bool chooses_anything() const {
    return reorders() || top.value_or(0) > 0 || !columns.empty();
  }
};

/// What machine formats write.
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

/// Fails on a field that the rows do not have.
Selected select_rows(Sheet sheet, const Selection& selection, const View& view);

/// For people. Where `sections` lack the chosen fields, the machine formats' `rows` are shown instead.
std::vector<Section> select_sections(const std::function<std::vector<Section>()>& sections,
                                     const std::function<Sheet()>& rows, const Selection& selection,
                                     const View& view);

}  // namespace etinspect
