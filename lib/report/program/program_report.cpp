#include "report/program/program_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "base/text.h"
#include "model/type_text.h"
#include "program/file_parts.h"
#include "program/program_totals.h"
#include "program/state.h"
#include "report/program/constant_methods.h"
#include "report/program/program_fields.h"

namespace etinspect {
namespace {

/// An input or an output of a method.
struct PortItem {
  const ProgramMethod* method = nullptr;
  bool is_input = false;
  std::size_t position = 0;

  [[nodiscard]] SlotId id() const { return (is_input ? method->inputs : method->outputs)[position]; }
  [[nodiscard]] const TensorSlot* tensor() const { return method->plan.tensor(id()); }

  [[nodiscard]] std::optional<std::string_view> dtype() const {
    const Slot& slot = method->plan.values[id()];
    if (tensor() != nullptr) return info(tensor()->type.dtype).name;
    if (std::holds_alternative<bool>(slot)) return "bool";
    if (std::holds_alternative<std::int64_t>(slot)) return "int";
    if (std::holds_alternative<double>(slot)) return "float";
    if (std::holds_alternative<std::string>(slot)) return "string";
    return std::holds_alternative<std::monostate>(slot) ? std::nullopt : std::optional("list");
  }

  [[nodiscard]] std::optional<Sizes> dim_order() const {
    if (tensor() == nullptr) return std::nullopt;
    const std::vector<std::uint8_t>& stored = tensor()->dim_order;
    if (!stored.empty()) return Sizes(stored.begin(), stored.end());
    Sizes axes(tensor()->type.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }

  /// The port's type as text. An unusual dim order is shown, since a runner that fills the tensor in another
  /// order gets wrong results.
  [[nodiscard]] std::string flat() const {
    if (tensor() == nullptr) return std::string(dtype().value_or("None"));
    const std::vector<std::uint8_t>& order = tensor()->dim_order;
    if (order.empty()) return tensor_text(*tensor());
    if (order == std::vector<std::uint8_t>{0, 2, 3, 1}) return tensor_text(*tensor()) + " channels-last";
    return fmt::format("{} in dim order {}", tensor_text(*tensor()),
                       join(mapped(order, [](int axis) { return std::to_string(axis); }), ","));
  }

  static void declare(Fields<PortItem>& fields) {
    fields
        .add("dtype", "For what is no tensor: int, float, bool, string or list",
             [](auto& port) { return port.dtype(); })
        .add("shape", "Null unless it is a tensor",
             [](auto& port) { return shape_of(port.tensor() != nullptr ? &port.tensor()->type : nullptr); })
        .add("dynamic", "The sizes are then upper bounds",
             [](auto& port) { return port.tensor() != nullptr && port.tensor()->is_dynamic; })
        .add("dim_order", "Its axes as they lie in memory, outermost first; null unless it is a tensor",
             [](auto& port) { return port.dim_order(); });
  }
};

std::vector<PortItem> ports_of(const ProgramMethod& method, bool inputs) {
  std::vector<PortItem> ports;
  for (std::size_t i = 0; i < (inputs ? method.inputs : method.outputs).size(); ++i)
    ports.push_back({&method, inputs, i});
  return ports;
}

/// In order of first call.
std::vector<std::string> backends_of(const ProgramMethod& method) {
  std::vector<std::string> backends;
  std::set<std::string_view> seen;
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (instruction.backend && seen.insert(*instruction.backend).second)
      backends.push_back(*instruction.backend);
  }
  return backends;
}

struct MethodItem : MethodTotals {
  static void declare(Fields<MethodItem>& fields) {
    fields.add("method", [](auto& item) { return item.method->name; })
        .searched()
        .add("inputs", [](auto& item) { return ports_of(*item.method, true); })
        .add("outputs", [](auto& item) { return ports_of(*item.method, false); })
        .add("instructions", [](auto& item) { return item.method->plan.instructions.size(); })
        .add<&MethodItem::kernel_calls>("kernel_calls", "Those that no delegate took")
        .add<&MethodItem::partitions>("partitions", "Delegate calls")
        .add("backends", [](auto& item) { return backends_of(*item.method); })
        .add("planned_bytes", "The sum of its planned buffers",
             [](auto& item) { return bytes_amount(item.planned_bytes); })
        .add("macs", "Each instruction once, at its largest shape; null if those of any are unknown",
             [](auto& item) { return item.cost.macs; })
        .add("known_macs", "Of the instructions whose MACs are known",
             [](auto& item) { return item.known_macs; })
        .add("dynamic", "Whether a run may do less than `macs`",
             [](auto& item) { return item.cost.is_bound; });
  }
};

struct OperatorItem : OperatorTotals {
  [[nodiscard]] std::vector<std::string> dtype_names() const {
    return mapped(dtypes, [](DType dtype) { return std::string(info(dtype).name); });
  }

  static void declare(Fields<OperatorItem>& fields) {
    fields.add("method", [](auto& item) { return item.method->name; })
        .searched()
        .add<&OperatorItem::key>("key", "An operator as a selective build spells it, or a backend")
        .searched()
        .add("kind", "kernel or delegate",
             [](auto& item) { return std::string_view(item.is_backend ? "delegate" : "kernel"); })
        .add<&OperatorItem::calls>("calls", "Instructions, however often a loop runs them")
        .add("macs", "Null if unknown", [](auto& item) { return item.cost.macs; })
        .add("dtypes", "Of a kernel's tensor arguments; null for a backend",
             [](auto& item) { return item.is_backend ? std::nullopt : std::optional(item.dtype_names()); });
  }
};

/// What the runtime must be built with, sorted by name.
std::vector<std::string> required_names(const Program& program, InstructionKind kind) {
  std::set<std::string_view> names;
  for (const ProgramMethod& method : program.methods) {
    for (const auto& [id, instruction] : method.plan.instructions) {
      if (instruction.kind == kind)
        names.insert(instruction.backend ? *instruction.backend : instruction.kernel);
    }
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> targets_of(const Program& program) {
  return {program.targets.begin(), program.targets.end()};
}

struct ProgramHead {
  const Program* program = nullptr;

  static void declare(Fields<ProgramHead>& fields) {
    fields
        .add("file_bytes", "Of the .pte, without a bundle's test cases",
             [](auto& head) { return head.program->pte.bytes; })
        .add("external_bytes", "The weights in a .ptd",
             [](auto& head) { return external_bytes(*head.program); })
        .add("total_bytes", "The .pte and its .ptd files",
             [](auto& head) { return total_bytes(*head.program); })
        .add("backends", "Those that the runtime must have",
             [](auto& head) { return required_names(*head.program, InstructionKind::kDelegate); })
        .add("operators", "The kernels that a selective build must keep",
             [](auto& head) { return required_names(*head.program, InstructionKind::kKernel); })
        .add("metadata", "What each constant method returns",
             [](auto& head) { return Metadata{head.program}; })
        .add("targets", "The chips that the delegates were compiled for",
             [](auto& head) { return targets_of(*head.program); });
  }
};

Line metadata_line(const Program& program) {
  constexpr std::size_t kListed = 16;
  constexpr std::size_t kLongest = 60;
  std::vector<Line> facts;
  const Json metadata = Metadata{&program}.json();
  for (const auto& entry : metadata.items()) {
    if (facts.size() == kListed) {
      facts.push_back(note(fmt::format("{} more in --json", metadata.size() - kListed)));
      break;
    }
    const std::string text =
        json_text(entry.value().contains("values") ? entry.value()["values"] : entry.value());
    facts.push_back({{fmt::format("{}={}", entry.key(), text.size() > kLongest ? "…" : text)}});
  }
  return facts.empty() ? Line() : fact_line("metadata", facts);
}

std::vector<Line> program_lead(const Program& program) {
  std::vector<Line> facts = {{{size_text(program.pte.bytes), Style::kBold}}};
  if (const std::uint64_t external = weight_file_bytes(program); external > 0)
    facts.push_back({{size_text(external) + " more in a .ptd"}});
  if (program.pte.bytes < program.file.size()) facts.push_back({{"bundled with test cases"}});
  const std::vector<std::string> backends = required_names(program, InstructionKind::kDelegate);
  facts.push_back({{backends.empty() ? "no delegate" : join(backends, ", ")}});
  if (!program.targets.empty()) facts.push_back({{"for " + join(targets_of(program), ", ")}});
  const std::size_t operators = required_names(program, InstructionKind::kKernel).size();
  facts.push_back(
      {{operators == 0 ? "no kernel outside a delegate" : "kernels for " + counted(operators, "operator")}});
  std::vector<Line> lines = {fact_line("program", facts)};
  if (Line metadata = metadata_line(program); !metadata.empty()) lines.push_back(std::move(metadata));
  return lines;
}

/// Lists the ports' types. Consecutive equal types are merged, as in "float32[1,8] ×24", since a model that
/// takes its cache as inputs has dozens.
std::string ports_text(const std::vector<PortItem>& ports) {
  std::vector<std::string> texts;
  std::string last;
  std::size_t repeats = 0;
  for (const PortItem& port : ports) {
    const std::string text = port.flat();
    repeats = text == std::exchange(last, text) ? repeats + 1 : 1;
    if (repeats == 1) texts.push_back(text);
    if (repeats > 1) texts.back() = fmt::format("{} ×{}", text, repeats);
  }
  constexpr std::size_t kListed = 8;
  if (texts.size() <= kListed) return texts.empty() ? "nothing" : join(texts, ", ");
  texts.resize(kListed);
  return fmt::format("{}, … ({} in all)", join(texts, ", "), ports.size());
}

template <typename Item>
void explain_macs(TableOf<Item>& table) {
  table.compose({"MACs"}, [](const Item& item) {
    Cost cost = item.cost;
    cost.is_bound &= !item.repeats_macs;
    return known_macs_cell(cost, item.known_macs);
  });
  table.footnote(
      [](const Item& item) { return item.cost.macs > 0U && item.cost.is_bound && !item.repeats_macs; },
      "≤ at the largest shapes, and with any KV cache full.");
  table.footnote([](const Item& item) { return item.repeats_macs; },
                 "A loop's MACs are those of one iteration. With a dump, `--by work` has those of a run.");
  table.footnote([](const Item& item) { return !item.cost.macs; },
                 "The MACs of a custom operator, or in a blob that cannot be read, are unknown.");
}

std::vector<Section> program_sections(const Program& program) {
  constexpr std::size_t kShown = 20;
  const std::vector<MethodItem> methods = items_of<MethodItem>(totals_of(program).methods);
  std::vector<Line> lead = program_lead(program);
  for (std::size_t i = 0; i < std::min(methods.size(), kShown); ++i) {
    const ProgramMethod& method = *methods[i].method;
    lead.push_back(fact_line(method.name, {{{ports_text(ports_of(method, true))},
                                            {" → ", Style::kDim},
                                            {ports_text(ports_of(method, false))}}}));
  }
  TableOf table(methods, kShown);
  table.show("method");
  table.show("instructions", {.expendable = 2});
  table.show("kernel_calls", {"kernel calls"});
  table.show("partitions");
  table.show("planned_bytes", {"planned memory"});
  explain_macs(table);
  if (required_names(program, InstructionKind::kDelegate).size() > 1)
    table.compose({"backends", 1, Fit::kCutEnd},
                  [](auto& item) { return Text{join(backends_of(*item.method), ", ")}; });
  return {
      {lead,
       table,
       {note("--by op lists the operators. `inspect size` and `inspect memory` say where the bytes go.")}}};
}

/// By method, and within each the most called first.
std::vector<OperatorItem> operator_items(const Program& program) {
  std::vector<OperatorItem> items = items_of<OperatorItem>(operator_totals_of(program));
  std::ranges::stable_sort(
      items, [](auto& a, auto& b) { return std::tie(a.method, b.calls) < std::tie(b.method, a.calls); });
  return items;
}

std::vector<Section> operator_sections(const Program& program) {
  TableOf table(operator_items(program));
  table.show("method");
  table.show("calls");
  explain_macs(table);
  table.show("key", {.heading = "operator or backend", .readable_width = 70});
  table.compose({"dtypes", 1, Fit::kCutEnd, Style::kDim},
                [](auto& item) { return Text{join(item.dtype_names(), ", ")}; });
  const std::vector<std::string> kernels = required_names(program, InstructionKind::kKernel);
  const Line advice =
      note(kernels.empty() ? "No kernel runs outside a delegate, so a selective build needs none."
                           : "--json has the list for a selective build, as `operators`.");
  return {{{program_lead(program).front()}, table, {advice}}};
}

Report report_by_method(const DescribedProgram& described) {
  const Program& program = *described.program;
  return {.command = "program",
          .diagnostics = described.diagnostics,
          .head = std::vector{ProgramHead{&program}},
          .rows = [&program] { return items_of<MethodItem>(totals_of(program).methods); },
          .sections = [&program] { return program_sections(program); }};
}

Report with_state_note(Report report, const DescribedProgram& described) {
  note_uninitialized_state(*described.program, described.record.get(), report.diagnostics);
  return with_notes_shown(std::move(report));
}

}  // namespace

Report program_report(const DescribedProgram& described) {
  return with_state_note(report_by_method(described), described);
}

Report operators_report(const DescribedProgram& described) {
  Report report = report_by_method(described);
  report.rows = [&described] { return operator_items(*described.program); };
  report.sections = [&described] { return operator_sections(*described.program); };
  return with_state_note(std::move(report), described);
}

ReportSchema program_schema() { return report_schema<ProgramHead, MethodItem>("program", "program"); }
ReportSchema operators_schema() {
  return report_schema<ProgramHead, OperatorItem>("program-by-op", "program");
}

}  // namespace etinspect
