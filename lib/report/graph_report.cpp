#include "report/graph_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.h"
#include "link/placement.h"
#include "report/fields.h"
#include "report/overview.h"

namespace etinspect {
namespace {

struct PlacedMethod {
  const Method& method;
  Placement placement;
};

Rows node_rows(const PlacedMethod& placed, bool with_stacks) {
  const auto& [method, placement] = placed;
  Rows rows;
  for (NodeId id = 0; id < method.graph.nodes.size(); ++id) {
    const Node& node = method.graph.nodes[id];
    std::set<std::optional<std::string>> backends;
    for (const InstructionId instruction : placement.instructions_of[id])
      backends.insert(method.plan.instructions.at(instruction).backend);
    Fields fields;
    fields.add("method", method.name)
        .node(node)
        .maybe("debug_handle", node.handle)
        .add("instructions", placement.instructions_of[id])
        .maybe("backend", backends.size() == 1 ? *backends.begin() : std::nullopt)
        .add("undecided", backends.size() > 1)
        .add("subgraph", node.subgraph);
    if (with_stacks) fields.add("stack", stack_json(node));
    rows.push_back(fields.done());
  }
  return rows;
}

Json delegation_summary(const Method& method, const Rows& rows) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> partitions_and_nodes;
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (instruction.backend) ++partitions_and_nodes[*instruction.backend].first;
  }
  std::map<std::string, std::size_t> kernels;
  std::size_t unplaced = 0;
  std::size_t undecided = 0;
  for (const Json& row : rows) {
    if (member(row, "backend").is_string()) {
      ++partitions_and_nodes[text_in(member(row, "backend"))].second;
    } else if (member(row, "undecided") == true) {
      ++undecided;
    } else {
      ++(member(row, "instructions").empty() ? unplaced : kernels[text_in(member(row, "op"))]);
    }
  }
  Json delegated = Json::array();
  for (const auto& [backend, counts] : partitions_and_nodes) {
    delegated.push_back({{"backend", backend}, {"partitions", counts.first}, {"nodes", counts.second}});
  }
  std::vector<std::pair<std::string, std::size_t>> commonest(kernels.begin(), kernels.end());
  std::ranges::stable_sort(commonest, std::greater(), &std::pair<std::string, std::size_t>::second);
  Json not_delegated = Json::array();
  for (const auto& [op, count] : commonest) not_delegated.push_back({{"op", op}, {"nodes", count}});
  return {{"method", method.name},          {"nodes", rows.size()},   {"delegated", delegated},
          {"not_delegated", not_delegated}, {"undecided", undecided}, {"without_instruction", unplaced}};
}

std::vector<Line> summary_lines(const Json& summary) {
  const auto count = [](const Json& object, const char* key) {
    return member(object, key).get<std::size_t>();
  };
  std::vector<Line> lines = {fact_line(text_in(member(summary, "method")),
                                       {{{counted(count(summary, "nodes"), "node"), Style::kBold}}})};
  for (const Json& backend : member(summary, "delegated")) {
    lines.push_back(
        fact_line("delegated", {{{fmt::format("{} to {}, in {}", counted(count(backend, "nodes"), "node"),
                                              text_in(member(backend, "backend")),
                                              counted(count(backend, "partitions"), "partition"))}}}));
  }
  constexpr std::size_t kListed = 8;
  std::size_t kernels = 0;
  std::vector<std::string> ops;
  for (const Json& op : member(summary, "not_delegated")) {
    kernels += count(op, "nodes");
    if (ops.size() <= kListed)
      ops.push_back(ops.size() == kListed
                        ? "…"
                        : fmt::format("{} ×{}", short_op(text_in(member(op, "op"))), count(op, "nodes")));
  }
  if (kernels > 0)
    lines.push_back(fact_line(
        "kernels", {{{fmt::format("{} not delegated: {}", counted(kernels, "node"), join(ops, ", "))}}}));
  if (const std::size_t undecided = count(summary, "undecided"); undecided > 0) {
    lines.push_back(fact_line("undecided", {{{counted(undecided, "node") +
                                              " may be inside a delegate or outside; a dump can tell"}}}));
  }
  if (const std::size_t unplaced = count(summary, "without_instruction"); unplaced > 0) {
    lines.push_back(fact_line(
        "no entry", {{{counted(unplaced, "node") + " in no map: views, control flow or fused away"}}}));
  }
  return lines;
}

Section method_section(const PlacedMethod& placed) {
  constexpr std::size_t kShown = 40;
  Table table{{}, node_rows(placed, false), kShown};
  const auto instructions = [](const Json& row) -> Text {
    const Json& ids = member(row, "instructions");
    if (ids.size() > 3) return {json_text(ids.front()) + "…" + json_text(ids.back())};
    const std::string list = field_text(ids);
    return {list.empty() ? "" : list.substr(1, list.size() - 2)};
  };
  table.columns = {{"instr", Fit::kFigure, instructions},
                   field_column("handle", "debug_handle", Fit::kFigure, 5, Style::kDim),
                   op_column(),
                   module_column(),
                   field_column("backend", "backend", Fit::kCutEnd, 1),
                   source_column(2),
                   field_column("shape", "shape", Fit::kWhole, 3, Style::kDim),
                   field_column("dtype", "dtype", Fit::kWhole, 4, Style::kDim),
                   field_column("name", "name", Fit::kCutStart, 6, Style::kDim)};
  return {summary_lines(delegation_summary(placed.method, table.rows)), table};
}

}  // namespace

Report graph_report(const EtRecord& record, const std::vector<const Method*>& methods,
                    const ReportOptions& options) {
  const auto placed = std::make_shared<std::vector<PlacedMethod>>();
  for (const Method* method : methods) placed->push_back({*method, place_nodes(*method, nullptr)});
  Report report{
      .command = "graph", .warnings = record.warnings, .fields_when_empty = {"method", "name", "op"}};
  report.head = [placed] {
    Json summaries = Json::array();
    for (const PlacedMethod& each : *placed)
      summaries.push_back(delegation_summary(each.method, node_rows(each, false)));
    return Fields().add("methods", std::move(summaries)).done();
  };
  report.rows = [placed, options] {
    Rows rows;
    for (const PlacedMethod& each : *placed)
      std::ranges::move(node_rows(each, options.stacks), std::back_inserter(rows));
    return rows;
  };
  report.sections = [placed] {
    std::vector<Section> sections;
    std::ranges::transform(*placed, std::back_inserter(sections), method_section);
    return sections;
  };
  return report;
}

}  // namespace etinspect
