#include "table/row_match.h"

#include <deque>
#include <map>
#include <string>
#include <utility>

namespace etinspect {

std::vector<std::optional<std::size_t>> match_rows(const Sheet& rows, const Sheet& shown,
                                                   const TableLink& link, const View& view) {
  std::vector<std::optional<std::size_t>> matches(rows.rows.size());
  const bool is_one_type = rows.fields.data() == shown.fields.data();
  struct Compared {
    const Field* in_rows;
    const Field* in_shown;
  };
  std::vector<Compared> fields;
  if (is_one_type) {
    for (const Field& field : rows.fields) {
      if (field.option.empty()) fields.push_back({&field, &field});
    }
  } else {
    for (const std::string_view name : link.key) {
      fields.push_back({rows.find(name, view), shown.find(name, view)});
      if (fields.back().in_rows == nullptr || fields.back().in_shown == nullptr) return matches;
    }
  }
  if (fields.empty()) return matches;

  // Index the shown rows in a trie with one level per field. Most other rows fail to match after a field or
  // two, so their later fields, which are costly statistics, are never computed.
  std::map<std::pair<std::size_t, std::string>, std::size_t> edges;
  std::map<std::size_t, std::deque<std::size_t>> leaves;
  for (std::size_t position = 0; position < shown.rows.size(); ++position) {
    std::size_t node = 0;
    for (const Compared& field : fields) {
      std::string value = json_text(field.in_shown->flat(shown.rows[position], view));
      node = edges.try_emplace({node, std::move(value)}, edges.size() + 1).first->second;
    }
    leaves[node].push_back(position);
  }
  const auto leaf_of = [&](const void* row) -> std::deque<std::size_t>* {
    std::size_t node = 0;
    for (const Compared& field : fields) {
      const auto edge = edges.find({node, json_text(field.in_rows->flat(row, view))});
      if (edge == edges.end()) return nullptr;
      node = edge->second;
    }
    return &leaves[node];
  };
  for (std::size_t i = 0; i < matches.size(); ++i) {
    std::deque<std::size_t>* leaf = leaf_of(rows.rows[i]);
    if (leaf == nullptr || leaf->empty()) continue;
    matches[i] = leaf->front();
    if (is_one_type) leaf->pop_front();
  }
  return matches;
}

}  // namespace etinspect
