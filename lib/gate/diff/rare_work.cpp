#include "gate/diff/rare_work.h"

#include <algorithm>
#include <span>

#include "base/lists.h"
#include "gate/diff/branch_work.h"

namespace etinspect {
namespace {

constexpr double kRareShareOfRuns = 0.01;
constexpr std::ptrdiff_t kRarePiecesKeptApart = 100;

bool is_rare(const std::optional<TimeSum>& sum, const Group& group) {
  if (!sum) return true;
  return group.has_branches() && share_of_runs(group, *sum) < kRareShareOfRuns;
}

std::optional<TimeSum> pooled_side(std::span<const WorkPair> pairs, std::optional<TimeSum> WorkPair::*side,
                                   const Group& group) {
  TimeSum all;
  for (const WorkPair& pair : pairs) {
    if (const std::optional<TimeSum>& sum = pair.*side) append(all.parts, sum->parts);
  }
  if (all.parts.empty()) return std::nullopt;
  all.total_up(group.runs.size());
  return all;
}

}  // namespace

void pool_rare_work(std::vector<WorkPair>& pairs, const Group& base, const Group& changed) {
  if (!base.has_branches() && !changed.has_branches()) return;
  const auto is_common = [&](const WorkPair& pair) {
    return !is_rare(pair.base, base) || !is_rare(pair.changed, changed);
  };
  if (std::ssize(pairs) - std::ranges::count_if(pairs, is_common) <= kRarePiecesKeptApart) return;
  const auto first = std::stable_partition(pairs.begin(), pairs.end(), is_common);
  const std::span<const WorkPair> rare(first, pairs.end());
  WorkPair pooled{{"(events of few runs)"},
                  pooled_side(rare, &WorkPair::base, base),
                  pooled_side(rare, &WorkPair::changed, changed)};
  pairs.erase(first, pairs.end());
  pairs.push_back(std::move(pooled));
}

}  // namespace etinspect
