// Field types and groups of fields that several reports share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.h"
#include "base/statistics.h"
#include "link/row.h"
#include "report/report.h"

namespace etinspect {

/// A line of the model's source. CSV and TSV write it as `file:line`, and a table shows that without the
/// folder.
struct SourceLine {
  const Frame* frame = nullptr;
  /// If set, a table shows this frame instead of `frame`.
  const Frame* shown = nullptr;

  static void declare(Fields<SourceLine>& fields);
  [[nodiscard]] std::string flat() const;
  [[nodiscard]] Text cell() const;
};

inline std::optional<SourceLine> source_line(const Frame* frame) {
  return frame == nullptr ? std::nullopt : std::optional(SourceLine{frame});
}
inline std::optional<SourceLine> source_line(const Location& location) {
  return location.source == nullptr ? std::nullopt
                                    : std::optional(SourceLine{location.source, location.shown_source()});
}
/// "models.py:15" for "/app/models.py:15".
std::string without_folder(std::string_view source);

struct StackFrame {
  const Frame* frame = nullptr;

  static void declare(Fields<StackFrame>& fields);
};

std::vector<StackFrame> stack_of(const Node& node);

/// An operator's full name. A table shows it shortened: "addmm" for "aten.addmm.default".
struct OpName {
  std::string name;

  static Json schema() { return {{"type", "string"}}; }
  [[nodiscard]] Json json() const { return name; }
  [[nodiscard]] Text cell() const;
};

inline std::optional<OpName> op_name(const std::optional<std::string>& op) {
  return op ? std::optional(OpName{*op}) : std::nullopt;
}

struct Shape {
  const TensorType* type = nullptr;

  static Json schema();
  [[nodiscard]] Json json() const;
  [[nodiscard]] Text cell() const;
};

inline std::optional<Shape> shape_of(const TensorType* type) {
  return type == nullptr ? std::nullopt : std::optional(Shape{type});
}

inline constexpr std::string_view kTypicalDoc =
    "What tables rank by: the median, or where runs took different branches the mean of each one's median";

inline constexpr std::string_view kDeviceDoc = "CPU, GPU or NPU, where the backend says which ran it";

/// Null where `text` is empty.
inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

/// A module's path, with `~` after it if the link was inferred.
Text module_cell(const std::optional<std::string>& module, Link link = Link::kExact);
inline ColumnLook module_look(int expendable = 0) { return {"module", expendable, Fit::kCutStart}; }
/// The look of a column of source lines. In a narrow terminal, the highest `expendable` is dropped first.
inline ColumnLook source_look(int expendable) { return {.expendable = expendable, .fit = Fit::kCutStart}; }
/// The look of a secondary column, which is dimmed. In a narrow terminal, the column with the highest
/// `expendable` is dropped first, and one with 0 is never dropped.
inline ColumnLook aside(int expendable, std::optional<Fit> fit = {},
                        std::optional<std::string> heading = {}) {
  return {std::move(heading), expendable, fit, Style::kDim};
}

/// Adds the fields `method` and `phase`, read through the item's pointer member `kLabelled`.
template <auto kLabelled, typename Item>
void label_fields(Fields<Item>& fields) {
  fields.add("method", [](const Item& item) { return (item.*kLabelled)->method; })
      .add("phase", [](const Item& item) { return (item.*kLabelled)->phase; });
}

/// Adds a graph node's fields. `Item` must have `node` and `shape_known`.
template <typename Item>
void node_fields(Fields<Item>& fields) {
  fields.add("name", [](const Item& item) { return item.node->name; })
      .searched()
      .add("op", [](const Item& item) { return OpName{item.node->op}; })
      .searched()
      .add("module", [](const Item& item) { return item.node->module; })
      .searched()
      .add("module_class", [](const Item& item) { return unless_empty(item.node->module_class); })
      .add("source", [](const Item& item) { return source_line(item.node->source()); })
      .add("shape",
           [](const Item& item) {
             return shape_of(item.shape_known && item.node->type ? &*item.node->type : nullptr);
           })
      .add("dtype", [](const Item& item) {
        const auto& type = item.node->type;
        return type && type->dtype != DType::kUnknown ? std::optional(info(type->dtype).name) : std::nullopt;
      });
}

/// Adds MACs, bytes and their rates. `Item` must have `cost()` and `rates()`.
template <typename Item>
void cost_fields(Fields<Item>& fields) {
  fields
      .add("macs", "Multiply-accumulates of a run; only a bound where a size is dynamic",
           [](const Item& item) { return item.cost().macs; })
      .add("bytes", "The least that it reads and writes in a run",
           [](const Item& item) { return item.cost().bytes; })
      .add("macs_per_second", "Over self_p50; null for a bound, or a time under the clock's resolution",
           [](const Item& item) { return item.rates().macs_per_second; })
      .add("bytes_per_second", [](const Item& item) { return item.rates().bytes_per_second; });
}

/// Adds the fields that compare a base build with a new one. `Item` must have `times()` and `unit`.
template <typename Item>
void change_fields(Fields<Item>& fields) {
  fields.add("unit", [](const Item& item) { return item.unit; })
      .add("base", "Of times, the median",
           [](const Item& item) { return amount(item.times().base, {item.unit}); })
      .add("new", [](const Item& item) { return amount(item.times().changed, {item.unit}); })
      .add("delta", "A build that lacks it counts as 0",
           [](const Item& item) {
             return Delta{item.times().delta(), item.unit};
           })
      .add("change", "As a fraction of the base",
           [](const Item& item) { return Change{item.times().change().value_or(kNan)}; });
}

/// Adds the statistics from `min` to `stddev`. `Item` must have `times()` and `scale`.
template <typename Item>
void summary_fields(Fields<Item>& fields) {
  fields.add("min", [](const Item& item) { return amount(item.times().min, item.scale); })
      .add("p10", [](const Item& item) { return amount(item.times().p10, item.scale); })
      .add("p50", [](const Item& item) { return amount(item.times().p50, item.scale); })
      .add("p90", [](const Item& item) { return amount(item.times().p90, item.scale); })
      .add("p99", [](const Item& item) { return amount(item.times().p99, item.scale); })
      .add("max", [](const Item& item) { return amount(item.times().max, item.scale); })
      .add("avg", [](const Item& item) { return amount(item.times().mean, item.scale); })
      .add("stddev", "The sample's; null for one run",
           [](const Item& item) { return amount(item.times().stddev, item.scale); });
}

}  // namespace etinspect
