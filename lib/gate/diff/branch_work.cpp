#include "gate/diff/branch_work.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/statistics.h"

namespace etinspect {

bool is_branch_work(const Group& group, const TimeSum& sum) {
  if (!group.has_branches()) return false;
  std::map<const Block*, std::set<std::optional<InstructionId>>> instructions;
  for (const auto& [block, row] : sum.parts) instructions[block].insert(row->event->instruction);
  return instructions.size() < group.blocks.size() ||
         std::ranges::any_of(instructions,
                             [&](const auto& each) { return each.second != instructions.begin()->second; });
}

double share_of_runs(const Group& group, const TimeSum& sum) {
  std::set<const Block*> seen;
  std::size_t runs = 0;
  for (const Part& part : sum.parts) runs += seen.insert(part.block).second ? part.block->runs.size() : 0;
  return static_cast<double>(runs) / static_cast<double>(group.runs.size());
}

std::vector<double> typical_per_dump(const Group& group, const Series& times) {
  std::vector<double> figures(times.dumps());
  for (const Block* block : group.blocks) {
    std::map<std::size_t, std::vector<double>> by_dump;
    for (const Group::Position& place : group.positions.at(block)) {
      const auto end = std::ranges::upper_bound(*times.dump_ends, place.in_group);
      by_dump[end - times.dump_ends->begin()].push_back(times.ticks[place.in_group]);
    }
    for (auto& [dump, own] : by_dump) {
      const double share = static_cast<double>(own.size()) / static_cast<double>(times.in_dump(dump).size());
      figures[dump] += share * median(std::move(own));
    }
  }
  return figures;
}

}  // namespace etinspect
