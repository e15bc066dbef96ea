#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "numerics/values.h"
#include "report/fields.h"

namespace etinspect {

/// The fields that say which value a row is about, for an item with `run` and `value`.
template <typename Item>
void value_fields(Fields<Item>& fields) {
  fields.add("dump", [](const Item& item) { return item.run->run.run->dump; })
      .add("run", [](const Item& item) { return item.run->run.number; })
      .add("method", [](const Item& item) { return item.run->block->method; })
      .add("phase", [](const Item& item) { return item.run->block->phase; })
      .add("instruction", "Null for a result", [](const Item& item) { return item.value->instruction; })
      .add("delegate_id", [](const Item& item) { return item.value->delegate_id; })
      .add("role", "input, output or result", [](const Item& item) { return item.value->role; })
      .add("index", [](const Item& item) { return item.value->index; })
      .add("name", [](const Item& item) { return item.value->name; })
      .searched()
      .add("op", [](const Item& item) { return op_name(item.value->location.op); })
      .searched()
      .add("module", [](const Item& item) { return item.value->location.module; })
      .searched()
      .add("source", [](const Item& item) { return source_line(item.value->location.source); })
      .add("link", "exact, inferred or none", [](const Item& item) { return item.value->location.link; })
      .add("dtype", [](const Item& item) { return info(item.value->layout.dtype).name; })
      .add("shape", [](const Item& item) { return item.value->layout.sizes; })
      .add("stack",
           [](const Item& item) {
             const std::vector<const Node*>& nodes = item.value->location.nodes;
             return nodes.size() == 1 ? std::optional(stack_of(*nodes.front())) : std::nullopt;
           })
      .with("--stacks");
}

/// Marks inputs, and stands in for a missing name.
Text value_name_cell(const LinkedValue& value);

template <typename Item>
void add_value_columns(TableOf<Item>& table) {
  table.compose({"value", 0, Fit::kCutEnd}, [](const Item& item) { return value_name_cell(*item.value); });
  table.compose(module_look(1), [](const Item& item) {
    return module_cell(item.value->location.module, item.value->location.link);
  });
}

std::vector<std::string_view> node_names(const std::vector<const Node*>& nodes);

/// Says where something went wrong: at one line, or only "somewhere in these N nodes" if `suspects` do not
/// all come from one operator.
std::vector<Line> blame_lines(const std::vector<const Node*>& suspects);

}  // namespace etinspect
