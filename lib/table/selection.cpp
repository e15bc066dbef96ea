#include "table/selection.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

void filter_rows(Sheet& sheet, const Pattern& pattern, const View& view) {
  std::erase_if(sheet.rows, [&](const void* row) {
    return std::ranges::none_of(sheet.fields, [&](const Field& field) {
      const Json value = field.is_searched ? field.flat(row, view) : Json();
      return value.is_string() && within("--filter", [&] { return pattern.found_in(text_in(value)); });
    });
  });
}

void sort_rows(Sheet& sheet, const Field& field, std::optional<bool> order, const View& view) {
  struct SortKey {
    bool is_null;
    double number;
    std::string text;
    const void* row;
  };
  std::vector<SortKey> keys;
  bool has_text = false;
  for (const void* row : sheet.rows) {
    const Json value = field.flat(row, view);
    const double number = value.is_boolean() ? static_cast<double>(value.get<bool>()) : number_in(value);
    const bool is_text = std::isnan(number) && !value.is_null();
    has_text |= is_text;
    keys.push_back({value.is_null(), std::isnan(number) ? 0 : number, is_text ? plain_text(value) : "", row});
  }
  const bool descending = order.value_or(!has_text);
  std::ranges::stable_sort(keys, [&](const SortKey& a, const SortKey& b) {
    if (a.is_null != b.is_null) return b.is_null;
    return descending ? std::tie(b.number, b.text) < std::tie(a.number, a.text)
                      : std::tie(a.number, a.text) < std::tie(b.number, b.text);
  });
  std::ranges::transform(keys, sheet.rows.begin(), &SortKey::row);
}

const Selected::Column& require_column(const std::vector<Selected::Column>& columns, const std::string& name,
                                       std::string_view option) {
  std::vector<std::string> names;
  for (const Selected::Column& column : columns) {
    if (column.name == name) return column;
    names.push_back(column.name);
  }
  fail("{}: this report has no field '{}'; it has {}", option, name, join(names, ", "));
}

/// The machine formats' rows as a table: the chosen fields, or else those that name a row and the sorted one.
Section plain_section(Sheet rows, Selection selection, const View& view) {
  if (selection.columns.empty()) {
    for (const Field& field : rows.fields) {
      if (field.is_searched && field.name != selection.sort->field)
        selection.columns.emplace_back(field.name);
    }
    selection.columns.push_back(selection.sort->field);
  }
  Selected selected = select_rows(std::move(rows), selection, view);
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

void select_in(Section& section, const Selection& selection, const View& view) {
  Table& table = section.table;
  if (selection.filter) filter_rows(table.sheet, *selection.filter, view);
  if (table.sheet.rows.empty())
    section.notes.insert(section.notes.begin(), caution("No row matches the filter."));
  if (selection.sort)
    sort_rows(table.sheet, *table.sheet.find(selection.sort->field, view), selection.sort->descending, view);
  // A row for the rest takes as much room as the one row that it would hide.
  if (table.sheet.rows.size() == table.default_top + 1) table.default_top = 0;
  table.default_top = selection.top.value_or(table.default_top);
  auto place = section.notes.begin();
  for (const Table::Footnote& footnote : table.footnotes) {
    if (std::ranges::any_of(std::span(table.sheet.rows).first(shown_rows(table)), footnote.is_needed))
      place = section.notes.insert(place, note(footnote.text)) + 1;
  }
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

Selected select_rows(Sheet sheet, const Selection& selection, const View& view) {
  std::vector<Selected::Column> all;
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
  if (selection.filter) filter_rows(sheet, *selection.filter, view);
  if (selection.sort) {
    if (const Field* field = require_column(all, selection.sort->field, "--sort").field)
      sort_rows(sheet, *field, selection.sort->descending, view);
  }
  if (selection.top.value_or(0) > 0 && sheet.rows.size() > *selection.top) sheet.rows.resize(*selection.top);
  Selected selected{std::move(sheet), view};
  const auto choose = [&](const Selected::Column& column) {
    if (std::ranges::count(selected.columns, column.name, &Selected::Column::name) == 0)
      selected.columns.push_back(column);
  };
  for (const std::string& name : selection.columns) choose(require_column(all, name, "--columns"));
  for (const Selected::Column& column : all) {
    if (selection.columns.empty() || column.field == nullptr) choose(column);
  }
  return selected;
}

std::vector<Section> select_sections(const std::function<std::vector<Section>()>& sections,
                                     const std::function<Sheet()>& rows, const Selection& selection,
                                     const View& view) {
  if (!selection.columns.empty()) return {plain_section(rows(), selection, view)};
  std::vector<Section> shown = sections();
  for (Section& section : shown) {
    if (section.table.sheet.rows.empty()) continue;
    if (selection.sort && section.table.sheet.find(selection.sort->field, view) == nullptr)
      return {plain_section(rows(), selection, view)};
    select_in(section, selection, view);
  }
  const auto tags = mapped(selection.tags, [](const auto& tag) { return tag.first + "=" + tag.second; });
  if (!tags.empty() && !shown.empty()) shown.front().lead.push_back(note(join(tags, "  ")));
  return shown;
}

}  // namespace etinspect
