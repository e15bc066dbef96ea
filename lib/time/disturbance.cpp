#include "time/disturbance.h"

#include <algorithm>

#include "base/statistics.h"
#include "link/runs/phases.h"

namespace etinspect {

std::optional<Disturbance> find_disturbance(const Group& group) {
  // Prompts differ in length.
  if (group.phase == kPrefill) return std::nullopt;
  // The slow occurrences must add this much to the mean latency, and a quarter to their work's mean.
  const double least_excess = 0.02 * median(group.latency.ticks);
  constexpr double kLeastRise = 0.25;
  constexpr double kSlow = 2;
  Disturbance found;
  for (const Work& work : group.work) {
    if (work.mean <= least_excess) continue;
    const std::vector<double> ticks = group.series(work).ticks;
    // Work in a branch takes no time in the runs that pass it by.
    std::vector<double> occurrences = ticks;
    if (group.has_branches()) std::erase(occurrences, 0);
    const double usual = median(occurrences);
    std::vector<std::size_t> slow;
    double excess = 0;
    for (std::size_t run = 0; run < ticks.size(); ++run) {
      if (ticks[run] <= kSlow * usual + least_excess) continue;
      slow.push_back(run);
      excess += (ticks[run] - usual) / static_cast<double>(ticks.size());
    }
    if (slow.size() * 4 > occurrences.size() || excess <= std::max(least_excess, kLeastRise * usual))
      continue;
    found.runs.insert(slow.begin(), slow.end());
    if (const double worst = std::ranges::max(ticks); worst - usual > found.ticks - found.usual)
      found = {std::move(found.runs), &work, worst, usual};
  }
  return found.runs.empty() ? std::nullopt : std::optional(found);
}

}  // namespace etinspect
