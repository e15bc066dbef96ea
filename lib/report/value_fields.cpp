#include "report/value_fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/overview.h"

namespace etinspect {
namespace {

std::string node_text(const Node& node) {
  return node.module.value_or("").empty() ? short_op(node.op)
                                          : fmt::format("{} in {}", short_op(node.op), *node.module);
}

}  // namespace

Fields value_fields(const RunValues& run, const LinkedValue& value, bool with_stack) {
  Fields fields(28);
  fields.add("dump", run.run.run->dump)
      .add("run", run.run.number)
      .labels(*run.block)
      .maybe("instruction", value.instruction)
      .maybe("delegate_id", value.delegate_id)
      .add("role", name_of(value.role))
      .add("index", value.index)
      .maybe("name", value.name)
      .place(value.symbol)
      .add("link", name_of(value.symbol.link))
      .add("dtype", info(value.layout.dtype).name)
      .add("shape", value.layout.sizes);
  if (with_stack)
    fields.add("stack", value.symbol.nodes.size() == 1 ? stack_json(*value.symbol.nodes.front()) : Json());
  return fields;
}

TableColumn value_name_column() {
  return {"value", Fit::kCutEnd, [](const Json& row) -> Text {
            if (row.contains(kRestField)) return {};
            const std::string role = text_in(member(row, "role"));
            const std::string unnamed = text_in(
                member(row, "delegate_id"), fmt::format("({} {})", role, json_text(member(row, "index"))));
            if (member(row, "name").is_null()) return {unnamed, Style::kDim};
            std::string name = text_in(member(row, "name"));
            for (const std::string_view noise :
                 {"quantized_decomposed_", "dim_order_ops_", "aten_", "_default"}) {
              if (const std::size_t at = name.find(noise); at != std::string::npos)
                name.erase(at, noise.size());
            }
            return role == "input" ? Text{"in: " + name, Style::kDim}
                                   : Text{name, role == "result" ? Style::kBold : Style::kPlain};
          }};
}

std::vector<Line> blame_lines(const std::vector<const Node*>& suspects) {
  if (suspects.empty()) return {};
  std::vector<const Node*> named = suspects;
  if (!std::ranges::all_of(named, [](const Node* node) { return is_quantization(*node); })) {
    std::erase_if(named, [](const Node* node) { return is_quantization(*node); });
  }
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
        "", {{{node_text(*named[i])}, {"  " + short_source(source_json(named[i]->source())), Style::kDim}}}));
  }
  return lines;
}

}  // namespace etinspect
