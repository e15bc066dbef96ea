#include "link/place/delegation.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/lists.h"
#include "link/place/method_linker.h"
#include "ops/operators.h"

namespace etinspect {

namespace {

/// The instructions at which each node can run, and the backend of each delegate call among them.
struct Places {
  std::vector<std::vector<InstructionId>> instructions_of;
  std::map<InstructionId, std::string> backends;

  void add_delegate_calls(const Plan& plan) {
    for (const auto& [id, instruction] : plan.instructions) {
      if (instruction.backend) backends.emplace(id, *instruction.backend);
    }
  }

  void add(NodeId node, InstructionId instruction) {
    std::vector<InstructionId>& known = instructions_of[node];
    const auto at = std::ranges::lower_bound(known, instruction);
    if (at == known.end() || *at != instruction) known.insert(at, instruction);
  }
};

/// A complete run that fits the method, with its located rows.
struct FittingRun {
  Calls calls;
  std::vector<Row> rows;
};

std::vector<FittingRun> fitting_runs(const Candidate& method, const Profile& profile) {
  std::vector<FittingRun> runs;
  for (const Block& block : profile.blocks) {
    if (block.kind != BlockKind::kInference || (block.symbols != nullptr && block.symbols != method.symbols))
      continue;
    Calls calls(profile.timings->events, profile.timings->layouts[block.runs.front()->layout]);
    MethodLink link = link_method(calls, method, {});
    if (link.misfit.empty() && (block.symbols != nullptr || link.contradicted.empty()))
      runs.push_back({std::move(calls), std::move(link.rows)});
  }
  return runs;
}

Places places_of(const Method& method, const Profile* profile, const ProgramMethod* planned) {
  const Graph& graph = method.graph;
  const Candidate files{&method, planned};
  const auto runs = profile != nullptr ? fitting_runs(files, *profile) : std::vector<FittingRun>();
  // Every complete run passes all the instructions that are in the maps, so one is enough for those.
  const MethodSymbols symbols(files, runs.empty() ? nullptr : &runs.front().calls);
  Places places{symbols.placement().instructions_of};
  places.add_delegate_calls(files.plan());

  for (const auto& [instruction, nodes] : symbols.inferred().value_or(NodesByInstruction())) {
    // Skips an instruction that ran. Its events can refute what was inferred, so its nodes are taken from the
    // run's rows below.
    const InstructionId id = instruction;
    const auto ran = [&](const FittingRun& run) { return run.calls.by_instruction.contains(id); };
    if (std::ranges::any_of(runs, ran)) continue;
    for (const NodeId node : nodes) places.add(node, id);
  }
  for (const FittingRun& run : runs) {
    for (const auto& [id, call] : run.calls.by_instruction) {
      if (!call.event || method.plan.find(id) != nullptr) continue;
      const Row& row = run.rows[*call.event];
      if (call.is_delegate())
        places.backends.emplace(id, row.location.backend.value_or("an unknown backend"));
      for (const Node* node : row.location.nodes)
        places.add(static_cast<NodeId>(node - graph.nodes.data()), id);
    }
  }
  return places;
}

std::vector<Delegation::KernelCalls> kernel_calls_of(const Delegation& delegation, const Places& places,
                                                     const ProgramMethod* planned) {
  std::map<InstructionId, std::string> ops;
  for (const Delegation::NodePlace& place : delegation.nodes) {
    for (const InstructionId id : place.instructions) {
      if (places.backends.contains(id)) continue;
      const Instruction* known = planned != nullptr ? planned->plan.find(id) : nullptr;
      const bool is_rewritten =
          known != nullptr && !runs_op(known->kernel, place.node->op) && !is_view(*place.node);
      const std::string& op = is_rewritten ? known->op : place.node->op;
      if (const auto [entry, is_new] = ops.emplace(id, op); entry->second != op) entry->second.clear();
    }
  }
  std::map<std::string, std::size_t> counts;
  for (const auto& [id, op] : ops) ++counts[op];
  auto calls = mapped(counts, [](const auto& op) { return Delegation::KernelCalls{op.first, op.second}; });
  std::ranges::stable_sort(calls, std::greater(), &Delegation::KernelCalls::calls);
  return calls;
}

}  // namespace

Delegation delegation_of(const Method& method, const Profile* profile, const ProgramMethod* planned) {
  Delegation result{&method};
  Places places = places_of(method, profile, planned);
  std::map<std::string, Delegation::Delegated> delegated;
  std::map<std::string, std::size_t> kernels;
  for (const auto& [id, backend] : places.backends) ++delegated[backend].partitions;
  for (NodeId id = 0; id < method.graph.nodes.size(); ++id) {
    auto& place = result.nodes.emplace_back(
        Delegation::NodePlace{&method.graph.nodes[id], std::move(places.instructions_of[id])});
    std::set<std::optional<std::string>> backends;
    for (const InstructionId instruction : place.instructions) {
      const auto backend = places.backends.find(instruction);
      backends.insert(backend == places.backends.end() ? std::nullopt : std::optional(backend->second));
    }
    place.is_undecided = backends.size() > 1;
    if (backends.size() == 1) place.backend = *backends.begin();
    ++(place.backend        ? delegated[*place.backend].nodes
       : place.is_undecided ? result.undecided
       : backends.empty()   ? result.without_instruction
                            : kernels[place.node->op]);
  }
  for (const auto& [backend, counts] : delegated)
    result.delegated.push_back({backend, counts.partitions, counts.nodes});
  for (const auto& [op, count] : kernels) result.not_delegated.push_back({op, count});
  std::ranges::stable_sort(result.not_delegated, std::greater(), &Delegation::Kernels::nodes);
  result.kernel_calls = kernel_calls_of(result, places, planned);
  result.delegate_calls = std::move(places.backends);
  return result;
}

}  // namespace etinspect
