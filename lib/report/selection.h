#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "report/report.h"

namespace etinspect {

struct SortOrder {
  std::string field;
  /// Null sorts numbers largest first and text from A to Z.
  std::optional<bool> descending;
};
SortOrder parse_sort_order(std::string_view text);

using TextFilter = std::function<bool(std::string_view)>;
TextFilter compile_filter(const std::string& pattern);

/// The rows and columns that the user chose.
struct Selection {
  std::optional<SortOrder> sort;
  /// 0 shows all.
  std::optional<std::size_t> top;
  TextFilter filter;
  std::vector<std::string> columns;
  std::vector<std::pair<std::string, std::string>> tags;

  [[nodiscard]] bool chooses_anything() const {
    return sort || filter || top.value_or(0) > 0 || !columns.empty();
  }
};

struct SelectedRows {
  std::vector<std::string> fields;
  Rows rows;
};

/// For machine formats. Fails on a field that the report does not have.
SelectedRows select_rows(const Report& report, const Selection& selection);

/// For people. A table that is cut ends with a row for the rest.
std::vector<Section> select_sections(const Report& report, const Selection& selection);

}  // namespace etinspect
