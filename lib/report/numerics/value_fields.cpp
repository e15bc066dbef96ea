#include "report/numerics/value_fields.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "link/place/join.h"
#include "numerics/dataflow.h"
#include "ops/operators.h"
#include "time/work.h"

namespace etinspect {
std::string node_text(const Node& node) {
  return node.module.value_or("").empty() ? short_op(node.op)
                                          : fmt::format("{} in {}", short_op(node.op), *node.module);
}

std::vector<Line> source_lines(const Node& node) {
  const Frame* source = node.source();
  if (source == nullptr) return {};
  return {fact_line(
      "source", {{{fmt::format("{}:{}", source->file, source->line), Style::kBold}, {"  " + source->text}}})};
}

std::optional<std::string> input_name_of(const RunValues& run) {
  if (run.input) return run.input->name;
  return run.test_case ? std::optional(fmt::format("test case {}", *run.test_case)) : std::nullopt;
}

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

std::vector<Line> blame_lines(const LinkedValue& value, const std::vector<const Node*>& suspects) {
  if (suspects.empty()) return {};
  const std::vector<const Node*> named = nodes_with_a_say(suspects);
  const Node* last = named.back();
  const bool is_one_operator =
      named.size() == 1 ||
      (last->handle && std::ranges::count(named, last->handle, &Node::handle) == std::ssize(named));
  if (const Node* layer = is_one_operator ? last : sole_layer(value, suspects)) {
    std::vector<Line> lines = {fact_line("node", {{{node_text(*layer), Style::kBold}}})};
    append(lines, source_lines(*layer));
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
