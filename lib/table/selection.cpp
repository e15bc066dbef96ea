#include "table/selection.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "table/row_match.h"
#include "table/row_order.h"

namespace etinspect {
namespace {

using SelectedColumns = std::vector<Selected::Column>;

void filter_rows(Sheet& sheet, const Pattern& pattern, const View& view) {
  std::erase_if(sheet.rows, [&](const void* row) {
    return std::ranges::none_of(sheet.fields, [&](const Field& field) {
      const Json value = field.is_searched ? field.flat(row, view) : Json();
      return value.is_string() && within("--filter", [&] { return pattern.found_in(text_in(value)); });
    });
  });
}

template <typename FieldOrColumn>
std::vector<SortKey> sort_keys(const Sheet& sheet, const FieldOrColumn& by, const View& view) {
  return mapped(sheet.rows, [&](const void* row) { return sort_key(by, row, view); });
}

/// The keys that sort the table by the heading or field `name`; null if it has neither. If it has both, the
/// heading wins, so that the column that the user named is the one that looks sorted.
std::optional<std::vector<SortKey>> table_sort_keys(const Table& table, std::string_view name,
                                                    const View& view) {
  const Table::Column* column = column_headed(table, name);
  const Field* field = column != nullptr ? field_behind(table, *column, view) : table.sheet.find(name, view);
  if (field != nullptr) return sort_keys(table.sheet, *field, view);
  if (column != nullptr) return sort_keys(table.sheet, *column, view);
  return std::nullopt;
}

std::vector<Table> tables_with_rows(const Tables& tables) {
  std::vector<Table> found;
  for (Section& section : tables.sections ? tables.sections() : std::vector<Section>()) {
    if (!section.table.sheet.rows.empty()) found.push_back(std::move(section.table));
  }
  return found;
}

[[noreturn]] void refuse_name(std::string_view option, const std::string& name,
                              const SelectedColumns& columns, const std::vector<Table>& tables = {}) {
  std::vector<std::string> names = mapped(columns, &Selected::Column::name);
  for (const Table& table : tables) {
    for (const Table::Column& column : table.columns) {
      const std::string heading = column.look.heading.value_or("");
      if (!heading.empty() && std::ranges::count(names, heading) == 0) names.push_back(heading);
    }
  }
  fail("{}: this report has no field '{}'; it has {}", option, name, join(names, ", "));
}

/// The field of the JSON rows that holds the same values as a table's column, if there is one.
const Field* field_like(const Sheet& rows, const Table& table, const Table::Column& column,
                        const TableLink& link, const View& view) {
  const Field* shown = field_behind(table, column, view);
  if (shown == nullptr) return nullptr;
  if (rows.fields.data() == table.sheet.fields.data()) return shown;
  const auto renamed =
      std::ranges::find_if(link.renamed, [&](auto& pair) { return pair.first == shown->name; });
  return rows.find(renamed != link.renamed.end() ? renamed->second : shown->name, view);
}

/// The keys that sort JSON rows by a table's heading. A row that no such table shows gets a null.
std::optional<std::vector<SortKey>> heading_sort_keys(const Sheet& rows, const std::string& heading,
                                                      const std::vector<Table>& tables, const TableLink& link,
                                                      const View& view) {
  std::optional<std::vector<SortKey>> keys;
  for (const Table& table : tables) {
    const Table::Column* column = column_headed(table, heading);
    if (column == nullptr) continue;
    if (const Field* field = field_like(rows, table, *column, link, view))
      return sort_keys(rows, *field, view);
    if (!keys) keys.emplace(rows.rows.size());
    const std::vector<SortKey> shown = table_sort_keys(table, heading, view).value_or(std::vector<SortKey>());
    const auto matches = match_rows(rows, table.sheet, link, view);
    for (std::size_t i = 0; i < matches.size(); ++i) {
      if (const std::optional<std::size_t>& match = matches[i]) (*keys)[i] = shown[*match];
    }
  }
  return keys;
}

void sort_json_rows(Sheet& rows, const SortOrder& order, const SelectedColumns& columns, const Tables& tables,
                    const View& view) {
  if (const auto named = std::ranges::find(columns, order.field, &Selected::Column::name);
      named != columns.end()) {
    // A tag is the same in every row.
    if (named->field != nullptr) sort_rows(rows, sort_keys(rows, *named->field, view), order.descending);
    return;
  }
  const std::vector<Table> shown = tables_with_rows(tables);
  const auto keys = heading_sort_keys(rows, order.field, shown, tables.link, view);
  if (!keys) refuse_name("--sort", order.field, columns, shown);
  sort_rows(rows, *keys, order.descending);
}

/// Keeps the JSON rows that the first `top` rows of each table stand for, in the tables' order. Returns
/// false, and changes nothing, if no table shows any of them.
bool keep_rows_of_tables(Sheet& rows, std::size_t top, const Selection& selection, const Tables& tables,
                         const View& view) {
  std::vector<const void*> kept;
  Sheet rest = rows;
  for (Table& table : tables_with_rows(tables)) {
    if (selection.filter) filter_rows(table.sheet, *selection.filter, view);
    table.sheet.rows.resize(std::min(top, table.sheet.rows.size()));
    const auto matches = match_rows(rest, table.sheet, tables.link, view);
    std::vector<std::vector<const void*>> by_position(table.sheet.rows.size());
    std::vector<const void*> unmatched;
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const std::optional<std::size_t>& match = matches[i];
      (match ? by_position[*match] : unmatched).push_back(rest.rows[i]);
    }
    for (std::vector<const void*>& matched : by_position) append(kept, std::move(matched));
    rest.rows = std::move(unmatched);
  }
  if (kept.empty()) return false;
  rows.rows = std::move(kept);
  return true;
}

/// The rows' fields, then the tags.
SelectedColumns all_columns(const Sheet& sheet, const Selection& selection, const View& view) {
  SelectedColumns all;
  for (const Field& field : sheet.fields) {
    if (field.is_in(view)) all.push_back({std::string(field.name), &field});
  }
  for (const auto& [key, value] : selection.tags) {
    // `--tag device=pixel8` is an obvious tag, so it replaces the field `device`. Names and figures stay.
    if (const auto same = std::ranges::find(all, key, &Selected::Column::name); same != all.end()) {
      if (same->field == nullptr || same->field->is_figure || same->field->is_searched)
        fail("--tag: the rows already have a field '{}'", key);
      all.erase(same);
    }
    all.push_back({key, nullptr, value});
  }
  return all;
}

/// The JSON rows as a table. Without --columns, it has the fields that name a row and the sorted field.
Section json_rows_section(Sheet rows, Selection selection, const View& view, const Tables& tables) {
  if (selection.columns.empty() && selection.sort) {
    for (const Field& field : rows.fields) {
      if (field.is_searched && field.name != selection.sort->field)
        selection.columns.emplace_back(field.name);
    }
    selection.columns.push_back(selection.sort->field);
  }
  Selected selected = select_rows(std::move(rows), selection, view, tables);
  Table table{std::move(selected.sheet)};
  for (const Selected::Column& column : selected.columns) {
    if (column.field != nullptr) {
      table.show(column.name);
    } else {
      table.columns.push_back({{column.name, 0, Fit::kCutEnd},
                               [text = column.constant](const void*, const View&) { return Text{text}; }});
    }
  }
  return {{}, table};
}

/// Applies --filter, --sort and --top to the section's table, and adds the footnotes that its shown rows
/// need. Returns whether the table has the heading or field that --sort names.
bool select_in(Section& section, const Selection& selection, const View& view) {
  Table& table = section.table;
  if (selection.filter) filter_rows(table.sheet, *selection.filter, view);
  if (table.sheet.rows.empty())
    section.notes.insert(section.notes.begin(), caution("No row matches the filter."));
  const auto keys = selection.sort ? table_sort_keys(table, selection.sort->field, view) : std::nullopt;
  if (keys && selection.sort) sort_rows(table.sheet, *keys, selection.sort->descending);
  // The line "1 more row" would take as much room as that row.
  if (table.sheet.rows.size() == table.default_top + 1) table.default_top = 0;
  table.default_top = selection.top.value_or(table.default_top);
  auto place = section.notes.begin();
  for (const Table::Footnote& footnote : table.footnotes) {
    if (std::ranges::any_of(std::span(table.sheet.rows).first(shown_rows(table)), footnote.is_needed))
      place = section.notes.insert(place, note(footnote.text)) + 1;
  }
  return keys.has_value();
}

}  // namespace

SortOrder parse_sort_order(std::string_view text) {
  SortOrder order{std::string(before(text, ":"))};
  if (order.field.size() == text.size()) return order;
  const std::string_view direction = text.substr(order.field.size() + 1);
  if (direction != "asc" && direction != "desc") fail("'{}' is neither asc nor desc", direction);
  order.descending = direction == "desc";
  return order;
}

Json Selected::object(std::size_t row) const {
  Json::object_t members;
  members.reserve(columns.size());
  for (const Column& column : columns)
    members.emplace_back(column.name, column.field != nullptr ? column.field->json(sheet.rows[row], view)
                                                              : Json(column.constant));
  return members;
}

Json Selected::flat(std::size_t row, const Column& column) const {
  return column.field != nullptr ? column.field->flat(sheet.rows[row], view) : Json(column.constant);
}

Selected select_rows(Sheet sheet, const Selection& selection, const View& view, const Tables& tables) {
  const SelectedColumns all = all_columns(sheet, selection, view);
  if (selection.filter) filter_rows(sheet, *selection.filter, view);
  if (selection.sort) sort_json_rows(sheet, *selection.sort, all, tables, view);
  if (const std::size_t top = selection.top.value_or(0); top > 0 && sheet.rows.size() > top) {
    if (selection.sort || !keep_rows_of_tables(sheet, top, selection, tables, view)) sheet.rows.resize(top);
  }
  Selected selected{std::move(sheet), view};
  const auto choose = [&](const Selected::Column& column) {
    if (std::ranges::count(selected.columns, column.name, &Selected::Column::name) == 0)
      selected.columns.push_back(column);
  };
  for (const std::string& name : selection.columns) {
    const auto column = std::ranges::find(all, name, &Selected::Column::name);
    if (column == all.end()) refuse_name("--columns", name, all);
    choose(*column);
  }
  for (const Selected::Column& column : all) {
    if (selection.columns.empty() || column.field == nullptr) choose(column);
  }
  return selected;
}

std::vector<Section> select_sections(const Tables& tables, const std::function<Sheet()>& rows,
                                     const Selection& selection, const View& view) {
  if (!selection.columns.empty()) return {json_rows_section(rows(), selection, view, tables)};
  std::vector<Section> shown = tables.sections();
  bool has_table = false;
  bool is_sorted = false;
  for (Section& section : shown) {
    if (section.table.sheet.rows.empty()) continue;
    has_table = true;
    is_sorted |= select_in(section, selection, view);
  }
  if (selection.sort && !is_sorted) {
    // This also refuses an unknown name where there is no table to sort.
    Section json_rows = json_rows_section(rows(), selection, view, tables);
    if (has_table) return {std::move(json_rows)};
  }
  const auto tags = mapped(selection.tags, [](const auto& tag) { return tag.first + "=" + tag.second; });
  if (!tags.empty() && !shown.empty()) shown.front().lead.push_back(note(join(tags, "  ")));
  return shown;
}

}  // namespace etinspect
