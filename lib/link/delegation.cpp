#include "link/delegation.h"

#include <algorithm>
#include <map>
#include <set>

namespace etinspect {

Delegation delegation_of(const Method& method) {
  Delegation result{&method};
  Placement placement = place_nodes(method, nullptr);
  std::map<std::string, Delegation::Delegated> delegated;
  std::map<std::string, std::size_t> kernels;
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (instruction.backend) ++delegated[*instruction.backend].partitions;
  }
  for (NodeId id = 0; id < method.graph.nodes.size(); ++id) {
    auto& place = result.nodes.emplace_back(
        Delegation::NodePlace{&method.graph.nodes[id], std::move(placement.instructions_of[id])});
    std::set<std::optional<std::string>> backends;
    for (const InstructionId instruction : place.instructions)
      backends.insert(method.plan.instructions.at(instruction).backend);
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
  return result;
}

}  // namespace etinspect
