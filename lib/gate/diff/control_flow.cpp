#include "gate/diff/control_flow.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>

#include "base/statistics.h"
#include "model/type_text.h"
#include "ops/cost.h"

namespace etinspect {
namespace {

/// The mean number of calls of `work` per run, divided by the median number. Runs without a call are ignored.
double calls_over_usual(const Work& work) {
  const auto is_repeated = [](const Part& part) { return !part.row->column->calls.empty(); };
  if (std::ranges::none_of(work.parts, is_repeated)) return 1;
  std::vector<double> calls;
  for (const auto& [block, row] : work.parts) {
    if (row->event != work.main_row().event) continue;
    for (const Run* run : block->runs) calls.push_back(row->column->calls_in(run->row));
  }
  const double average = mean(calls);
  return average / std::max(median(std::move(calls)), 1.0);
}

/// The instructions or the nodes of one method that do one kind of work on one set of shapes.
struct EqualCode {
  std::string name;
  std::size_t count = 0;
  std::size_t never_ran = 0;
};

/// Keyed by the method, and by a description of the operator and its shapes.
using CodeCensus = std::map<std::string, std::map<std::string, EqualCode>>;

void count_code(std::map<std::string, EqualCode>& census, const std::string& name, const std::string& details,
                bool has_run) {
  EqualCode& code = census[name + details];
  code.name = name;
  ++code.count;
  if (!has_run) ++code.never_ran;
}

std::string details_of(const Plan& plan, const Instruction& instruction) {
  std::string details;
  for (const SlotId id : plan.tensors_in(instruction.arguments)) details += tensor_text(*plan.tensor(id));
  if (!instruction.delegate) return details;
  const Cost cost = cost_of(plan, instruction);
  return fmt::format("{} {} {}", details, cost.macs.value_or(0),
                     cost.bytes.value_or(instruction.delegate->blob.size()));
}

bool has_jump(const Plan& plan) {
  return std::ranges::any_of(plan.instructions,
                             [](const auto& entry) { return entry.second.kind == InstructionKind::kJump; });
}

CodeCensus census_of_program(const Profile& profile) {
  std::map<const ProgramMethod*, std::set<const Instruction*>> ran;
  for (const Block& block : profile.blocks) {
    if (block.kind != BlockKind::kInference || block.planned == nullptr) continue;
    for (const Row& row : block.rows) {
      if (row.planned != nullptr) ran[block.planned].insert(row.planned);
    }
  }
  CodeCensus census;
  for (const auto& [method, instructions] : ran) {
    if (!has_jump(method->plan)) continue;
    for (const auto& [id, instruction] : method->plan.instructions) {
      if (instruction.kind != InstructionKind::kKernel && !instruction.is_delegate()) continue;
      count_code(census[method->name], instruction.backend.value_or(instruction.op),
                 details_of(method->plan, instruction), instructions.contains(&instruction));
    }
  }
  return census;
}

CodeCensus census_of_record(const Profile& profile) {
  std::map<const Method*, std::set<SubgraphId>> ran;
  for (const Block& block : profile.blocks) {
    if (block.kind != BlockKind::kInference || block.symbols == nullptr) continue;
    for (const Row& row : block.rows) {
      for (const Node* node : row.location.nodes) ran[block.symbols].insert(node->subgraph);
    }
  }
  CodeCensus census;
  for (const auto& [method, subgraphs] : ran) {
    const Graph& graph = method->graph;
    for (const Node& node : graph.nodes) {
      if (node.subgraph == 0 || !node.bodies.empty()) continue;
      std::string shapes = node.type ? shape_with_bounds(*node.type) : "";
      for (const ValueId input : node.inputs) {
        if (const auto& type = graph.values[input].type) shapes += shape_with_bounds(*type);
      }
      count_code(census[method->name], node.op, shapes, subgraphs.contains(node.subgraph));
    }
  }
  return census;
}

}  // namespace

double iteration_factor(const Group& group) {
  const auto repeats_unevenly = [](const Work& work) { return calls_over_usual(work) != 1; };
  const std::vector<Work>& all = group.runtime().work;
  const double extra = sum_of(pointers_to(all, repeats_unevenly), [&](const Work* work) {
    return group.typical(*work) * (calls_over_usual(*work) - 1);
  });
  return extra == 0 ? 1 : 1 + extra / sum_of(all, [&](const Work& work) { return group.typical(work); });
}

std::optional<std::string> changed_code_that_never_ran(const Profile& base, const Profile& changed) {
  const bool by_program = base.program && changed.program;
  if (!by_program && !(base.record && changed.record)) return std::nullopt;
  const auto census_of = by_program ? census_of_program : census_of_record;
  const CodeCensus after = census_of(changed);
  if (after.empty()) return std::nullopt;
  CodeCensus before = census_of(base);
  for (const auto& [method, kinds] : after) {
    for (const auto& [details, now] : kinds) {
      const EqualCode& was = before[method][details];
      if (now.count > was.count && now.never_ran > was.never_ran)
        return fmt::format("{} changed in a branch of {} that no run took; record inputs that take it",
                           now.name, method);
    }
  }
  return std::nullopt;
}

}  // namespace etinspect
