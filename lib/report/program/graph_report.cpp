#include "report/program/graph_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <span>

#include "base/lists.h"
#include "base/text.h"
#include "ops/operators.h"
#include "report/fields.h"
#include "time/work.h"

namespace etinspect {
namespace {

struct GraphItem {
  const Method* method = nullptr;
  const Delegation::NodePlace* place = nullptr;
  const Node* node = place->node;
  bool shape_known = true;

  static void declare(Fields<GraphItem>& fields) {
    fields.add("method", [](auto& item) { return item.method->name; })
        .include(node_fields)
        .add("debug_handle", [](auto& item) { return item.node->handle; })
        .add("instructions", "Those at which it can have run",
             [](auto& item) { return item.place->instructions; })
        .add("backend", [](auto& item) { return item.place->backend; })
        .add("undecided", "It may be inside a delegate or outside",
             [](auto& item) { return item.place->is_undecided; })
        .add("subgraph", "0 outside control flow", [](auto& item) { return item.node->subgraph; })
        .add("stack", [](auto& item) { return stack_of(*item.node); })
        .with("--stacks");
  }
};

std::vector<GraphItem> graph_items(std::span<const Delegation> methods) {
  std::vector<GraphItem> items;
  for (const Delegation& each : methods) {
    for (const Delegation::NodePlace& place : each.nodes) items.push_back({each.method, &place});
  }
  return items;
}

struct DelegatedItem : Delegation::Delegated {
  static void declare(Fields<DelegatedItem>& fields) {
    fields.add<&DelegatedItem::backend>("backend")
        .add<&DelegatedItem::partitions>("partitions")
        .add<&DelegatedItem::nodes>("nodes");
  }
};

struct KernelsItem : Delegation::Kernels {
  static void declare(Fields<KernelsItem>& fields) {
    fields.add<&KernelsItem::op>("op").add<&KernelsItem::nodes>("nodes");
  }
};

struct KernelCallsItem : Delegation::KernelCalls {
  static void declare(Fields<KernelCallsItem>& fields) {
    fields
        .add("op", "Null if the ETRecord alone does not tell",
             [](auto& item) { return unless_empty(item.op); })
        .add<&KernelCallsItem::calls>("calls");
  }
};

struct DelegationItem {
  const Delegation* of = nullptr;

  static void declare(Fields<DelegationItem>& fields) {
    fields.add("method", [](auto& item) { return item.of->method->name; })
        .add("nodes", [](auto& item) { return item.of->nodes.size(); })
        .add("delegated", [](auto& item) { return items_of<DelegatedItem>(item.of->delegated); })
        .add("not_delegated", [](auto& item) { return items_of<KernelsItem>(item.of->not_delegated); })
        .add("undecided", [](auto& item) { return item.of->undecided; })
        .add("without_instruction", [](auto& item) { return item.of->without_instruction; })
        .add("kernel_calls", "The instructions that the nodes outside delegates became",
             [](auto& item) { return items_of<KernelCallsItem>(item.of->kernel_calls); });
  }
};

struct GraphHead {
  const std::vector<Delegation>* methods = nullptr;

  static void declare(Fields<GraphHead>& fields) {
    fields.add("methods", [](auto& head) { return items_of<DelegationItem>(*head.methods); });
  }
};

/// Empty if every node is delegated.
std::string kernels_text(const Delegation& of) {
  constexpr std::size_t kListed = 8;
  const std::size_t nodes = sum_of(of.not_delegated, &Delegation::Kernels::nodes);
  std::size_t calls = 0;
  std::size_t unnamed = 0;
  std::vector<std::string> ops;
  for (const auto& [op, count] : of.kernel_calls) {
    calls += count;
    if (op.empty()) {
      unnamed = count;
    } else if (ops.size() <= kListed) {
      ops.push_back(ops.size() == kListed ? "…" : fmt::format("{} ×{}", short_op(op), count));
    }
  }
  if (calls == 0) return {};
  if (unnamed > 0) ops.push_back(fmt::format("{} that only a dump or the .pte can name", unnamed));
  return fmt::format("{} not delegated{}: {}", counted(calls, "call"),
                     nodes > calls ? ", fused from " + counted(nodes, "node") : "", join(ops, ", "));
}

std::vector<Line> delegation_lines(const Delegation& of) {
  std::vector<Line> lines = {
      fact_line(of.method->name, {{{counted(of.nodes.size(), "node"), Style::kBold}}})};
  const auto add = [&](const char* label, std::string text) {
    lines.push_back(fact_line(label, {{{std::move(text)}}}));
  };
  for (const auto& [backend, partitions, nodes] : of.delegated)
    add("delegated",
        fmt::format("{} to {}, in {}", counted(nodes, "node"), backend, counted(partitions, "partition")));
  if (const std::string kernels = kernels_text(of); !kernels.empty()) add("kernels", kernels);
  if (of.undecided > 0)
    add("undecided", counted(of.undecided, "node") +
                         " may be inside a delegate or outside; add a dump or the .pte to tell");
  if (of.without_instruction > 0)
    add("no entry",
        counted(of.without_instruction, "node") + " in no map: views, control flow or fused away");
  return lines;
}

Section method_section(const Delegation& delegation) {
  constexpr std::size_t kShown = 40;
  TableOf table(graph_items({&delegation, 1}), kShown);
  table.compose({"instr"}, [](const GraphItem& item) {
    const std::vector<InstructionId>& ids = item.place->instructions;
    return Text{ids.size() > 3 ? fmt::format("{}…{}", ids.front(), ids.back())
                               : fmt::format("{}", fmt::join(ids, ","))};
  });
  table.show("debug_handle", aside(5, {}, "handle"));
  table.show("op");
  table.compose(module_look(), [](auto& item) { return module_cell(item.node->module); });
  table.show("backend", {.expendable = 1});
  table.show("source", source_look(2));
  table.show("shape", aside(3, Fit::kWhole));
  table.show("dtype", aside(4, Fit::kWhole));
  table.show("name", aside(6, Fit::kCutStart));
  return {delegation_lines(delegation), table};
}

}  // namespace

Report graph_report(const std::vector<Delegation>& methods, const Diagnostics& diagnostics) {
  return {.command = "graph",
          .diagnostics = diagnostics,
          .head = std::vector{GraphHead{&methods}},
          .rows = [&methods] { return graph_items(methods); },
          .sections = [&methods] { return mapped(methods, method_section); }};
}

ReportSchema graph_schema() { return report_schema<GraphHead, GraphItem>("graph", "graph"); }

}  // namespace etinspect
