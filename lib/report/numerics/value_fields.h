#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "numerics/values.h"
#include "report/fields.h"
#include "report/report.h"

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

/// The file that the run's arguments came from, or its bundled test case.
std::optional<std::string> input_name_of(const RunValues& run);

/// The fields about a run's input and about taps, which are values logged from inside an XNNPACK partition
/// (see numerics/taps.h). Add these fields last, since released CSV columns must keep their order.
template <typename Item>
void input_and_tap_fields(Fields<Item>& fields) {
  fields
      .add("input", "The name of its run's input: a file of --inputs, or a bundled test case",
           [](const Item& item) { return input_name_of(*item.run); })
      .add("inner", "Whether it is from inside a delegate call",
           [](const Item& item) { return item.value->is_tap || item.value->delegate_id.has_value(); })
      .add("scale", "Of an inner value that is stored as integers; its figures are dequantized",
           [](const Item& item) {
             return item.value->quantization ? std::optional(item.value->quantization->scale) : std::nullopt;
           });
}

/// The value's name without the words that all names share. An input is marked, and a missing name is
/// replaced.
Text value_name_cell(const LinkedValue& value);

template <typename Item>
void add_value_columns(TableOf<Item>& table) {
  table.compose({"value", 0, Fit::kCutEnd}, [](const Item& item) { return value_name_cell(*item.value); });
  table.compose(module_look(1), [](const Item& item) {
    return module_cell(item.value->location.module, item.value->location.link);
  });
}

std::vector<std::string_view> node_names(const std::vector<const Node*>& nodes);

/// "convolution in stem.conv"
std::string node_text(const Node& node);
/// The node's file, line and source text, if the ETRecord has them.
std::vector<Line> source_lines(const Node& node);

/// Says where `value` went wrong. `suspects` are the nodes that may be the cause, from `nan_suspects` or
/// `ComparedValue::covers`. If they are one operator or one fused layer, the lines give its source line.
/// Otherwise they list the nodes, under "somewhere in these N nodes".
std::vector<Line> blame_lines(const LinkedValue& value, const std::vector<const Node*>& suspects);

}  // namespace etinspect
