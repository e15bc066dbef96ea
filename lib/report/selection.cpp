#include "report/selection.h"

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/text.h"
#include "report/display.h"
#include "report/fields.h"

namespace etinspect {
namespace {

void filter_rows(Rows& rows, const TextFilter& filter) {
  if (!filter) return;
  constexpr std::array<std::string_view, 8> kSearched = {"name",  "op",   "module", "key",
                                                         "label", "what", "rule",   "allocator"};
  std::erase_if(rows, [&](const Json& row) {
    return std::ranges::none_of(kSearched, [&](std::string_view field) {
      return member(row, field).is_string() && filter(text_in(member(row, field)));
    });
  });
}

void sort_rows(Rows& rows, const SortOrder& order) {
  struct Keyed {
    bool is_null;
    double number;
    std::string text;
    Json row;
  };
  std::vector<Keyed> keyed;
  bool has_text = false;
  for (Json& row : rows) {
    const Json& value = member(row, order.field);
    const double number = value.is_boolean() ? static_cast<double>(value.get<bool>()) : number_in(value);
    const bool is_text = std::isnan(number) && !value.is_null();
    has_text |= is_text;
    keyed.push_back({value.is_null(), std::isnan(number) ? 0 : number, is_text ? field_text(value) : "", {}});
    keyed.back().row = std::move(row);
  }
  const bool descending = order.descending.value_or(!has_text);
  std::ranges::stable_sort(keyed, [&](const Keyed& a, const Keyed& b) {
    if (a.is_null != b.is_null) return b.is_null;
    return descending ? std::tie(b.number, b.text) < std::tie(a.number, a.text)
                      : std::tie(a.number, a.text) < std::tie(b.number, b.text);
  });
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = std::move(keyed[i].row);
}

void require_field(const std::vector<std::string>& fields, const std::string& field,
                   std::string_view option) {
  if (std::ranges::count(fields, field) == 0)
    fail("{}: this report has no field '{}'; it has {}", option, field, join(fields, ", "));
}

void cut(Table& table, std::size_t top, bool is_default) {
  // A row for the rest takes as much room as the one row that it would hide.
  if (top == 0 || table.rows.size() <= top + (is_default ? 1 : 0)) return;
  const std::span<const Json> hidden = std::span(table.rows).subspan(top);
  Fields rest;
  rest.add(kRestField, counted(hidden.size(), "more row") + "; --top 0 shows all")
      .add("unit", member(hidden.front(), "unit"));
  for (const std::string& field : table.summed_fields) {
    double sum = 0;
    for (const Json& row : hidden) sum += number_in(member(row, field));
    rest.number(field, sum);
  }
  table.rows.resize(top);
  table.rows.push_back(rest.done());
}

/// The machine rows as they are, for fields that a report's own table does not show.
Section plain_section(const Report& report, Selection selection) {
  if (selection.columns.empty()) {
    const std::vector<std::string> fields = select_rows(report, {}).fields;
    for (const char* field : {"name", "key", "rule", "op", "module", "unit"}) {
      if (std::ranges::count(fields, field) > 0 && field != selection.sort->field)
        selection.columns.emplace_back(field);
    }
    selection.columns.push_back(selection.sort->field);
  }
  SelectedRows selected = select_rows(report, selection);
  Table table{{}, std::move(selected.rows)};
  for (const std::string& field : selected.fields) {
    const bool is_figure =
        std::ranges::any_of(table.rows, [&](const Json& row) { return member(row, field).is_number(); });
    const auto cell = [field](const Json& row) -> Text {
      const Json& value = member(row, field);
      return {value.is_number_float() ? fmt::format("{:.6g}", value.get<double>()) : field_text(value)};
    };
    table.columns.push_back({field, is_figure ? Fit::kFigure : Fit::kCutEnd, cell});
  }
  return {{}, table};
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

TextFilter compile_filter(const std::string& pattern) {
  std::string_view body = pattern;
  const auto flags =
      consume(body, "(?i)") ? std::regex::icase | std::regex::ECMAScript : std::regex::ECMAScript;
  try {
    return [regex = std::regex(std::string(body), flags)](std::string_view text) {
      // The standard library's matcher recurses for every character.
      constexpr std::size_t kLongest = 2000;
      text = text.substr(0, kLongest);
      return std::regex_search(text.begin(), text.end(), regex);
    };
  } catch (const std::regex_error&) {
    fail("'{}' is not a regular expression; put a backslash before a literal bracket", pattern);
  }
}

SelectedRows select_rows(const Report& report, const Selection& selection) {
  SelectedRows selected{report.fields_when_empty, report.rows()};
  auto& [fields, rows] = selected;
  if (!rows.empty()) {
    fields.clear();
    for (const auto& item : rows.front().items()) fields.push_back(item.key());
  }
  for (const auto& [key, value] : selection.tags) {
    if (std::ranges::count(fields, key) > 0) fail("--tag: the rows already have a field '{}'", key);
    fields.push_back(key);
    for (Json& row : rows) row[key] = value;
  }
  if (selection.sort && !rows.empty()) require_field(fields, selection.sort->field, "--sort");
  for (const std::string& column : selection.columns) {
    if (!rows.empty()) require_field(fields, column, "--columns");
  }
  filter_rows(rows, selection.filter);
  if (selection.sort) sort_rows(rows, *selection.sort);
  if (selection.top.value_or(0) > 0 && rows.size() > *selection.top) rows.resize(*selection.top);
  if (selection.columns.empty()) return selected;
  fields = selection.columns;
  for (const auto& [key, value] : selection.tags) {
    if (std::ranges::count(fields, key) == 0) fields.push_back(key);
  }
  for (Json& row : rows) {
    Json chosen = Json::object();
    for (const std::string& field : fields) chosen[field] = member(row, field);
    row = std::move(chosen);
  }
  return selected;
}

std::vector<Section> select_sections(const Report& report, const Selection& selection) {
  if (!selection.columns.empty()) return {plain_section(report, selection)};
  std::vector<Section> sections = report.sections();
  for (Section& section : sections) {
    Table& table = section.table;
    if (table.rows.empty()) continue;
    if (selection.sort && !table.rows.front().contains(selection.sort->field))
      return {plain_section(report, selection)};
    filter_rows(table.rows, selection.filter);
    if (table.rows.empty())
      section.notes.insert(section.notes.begin(), caution("No row matches the filter."));
    if (selection.sort) sort_rows(table.rows, *selection.sort);
    cut(table, selection.top.value_or(table.default_top), !selection.top);
    auto place = section.notes.begin();
    for (const Footnote& footnote : table.footnotes) {
      const auto needs_it = [&](const Json& row) { return member(row, footnote.field) == footnote.value; };
      if (std::ranges::any_of(table.rows, needs_it))
        place = section.notes.insert(place, note(footnote.text)) + 1;
    }
  }
  std::vector<std::string> tags;
  tags.reserve(selection.tags.size());
  for (const auto& [key, value] : selection.tags) tags.push_back(fmt::format("{}={}", key, value));
  if (!tags.empty() && !sections.empty()) sections.front().lead.push_back(note(join(tags, "  ")));
  return sections;
}

}  // namespace etinspect
