#include "report/numerics/value_fields.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "link/place/join.h"
#include "ops/operators.h"
#include "time/work.h"

namespace etinspect {
namespace {

std::string node_text(const Node& node) {
  return node.module.value_or("").empty() ? short_op(node.op)
                                          : fmt::format("{} in {}", short_op(node.op), *node.module);
}

}  // namespace

Text value_name_cell(const LinkedValue& value) {
  if (!value.name)
    return {value.delegate_id.value_or(fmt::format("({} {})", name_of(value.role), value.index)),
            Style::kDim};
  std::string name = *value.name;
  for (const std::string_view noise : {"quantized_decomposed_", "dim_order_ops_", "aten_", "_default"}) {
    if (const std::size_t at = name.find(noise); at != std::string::npos) name.erase(at, noise.size());
  }
  if (value.role == ValueRole::kInput) return {"in: " + name, Style::kDim};
  return {name, value.role == ValueRole::kResult ? Style::kBold : Style::kPlain};
}

std::vector<std::string_view> node_names(const std::vector<const Node*>& nodes) {
  return mapped(nodes, [](const Node* node) { return std::string_view(node->name); });
}

std::vector<Line> blame_lines(const std::vector<const Node*>& suspects) {
  if (suspects.empty()) return {};
  const std::vector<const Node*> named = nodes_with_a_say(suspects);
  const Node& last = *named.back();
  if (named.size() == 1 ||
      (last.handle && std::ranges::count(named, last.handle, &Node::handle) == std::ssize(named))) {
    std::vector<Line> lines = {fact_line("node", {{{node_text(last), Style::kBold}}})};
    if (const Frame* source = last.source()) {
      lines.push_back(fact_line("source", {{{fmt::format("{}:{}", source->file, source->line), Style::kBold},
                                            {"  " + source->text}}}));
    }
    return lines;
  }
  constexpr std::size_t kListed = 12;
  std::vector<Line> lines = {fact_line(
      "where", {{{fmt::format("somewhere in these {} nodes", suspects.size()), Style::kBold},
                 {named.size() < suspects.size() ? fmt::format(" ({} of them only quantize or dequantize)",
                                                               suspects.size() - named.size())
                                                 : ""}}})};
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (named.size() > kListed && i == kListed / 2) {
      lines.push_back(fact_line("", {note(fmt::format("… {} more", named.size() - kListed))}));
      i = named.size() - kListed / 2;
    }
    lines.push_back(fact_line(
        "", {{{node_text(*named[i])},
              {"  " + field_type::cell_of(source_line(named[i]->source()), {}).text, Style::kDim}}}));
  }
  return lines;
}

}  // namespace etinspect
