#include "time/latency.h"

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "base/statistics.h"
#include "time/loads.h"

namespace etinspect {

std::optional<FirstRun> first_run(const Profile& profile, const Group& group) {
  // Each method's first run in a process is cold, even if other methods ran before it. A group's first
  // selected run is known to be that run only if no earlier inference of the dump was left out. So count, for
  // each dump, the inferences that are selected from number 0 without a gap.
  std::vector<std::size_t> unbroken(profile.timings->dumps.size());
  for (const SelectedRun& run : profile.runs) {
    if (is_inference(profile.blocks[run.block].kind) && run.number == unbroken[run.run->dump])
      ++unbroken[run.run->dump];
  }
  std::vector<double> firsts;
  std::vector<double> others;
  for (std::size_t i = 0; i < group.runs.size(); ++i) {
    const SelectedRun& run = group.runs[i];
    const bool opens_dump = i == 0 || group.runs[i - 1].run->dump != run.run->dump;
    (opens_dump && run.number < unbroken[run.run->dump] ? firsts : others)
        .push_back(group.latency().ticks[i]);
  }
  if (firsts.empty()) return std::nullopt;
  FirstRun first{median(firsts), median(group.latency().ticks)};
  first.skews_mean = others.size() >= 2 && first.latency > 1.5 * median(others) &&
                     mean(group.latency().ticks) > 1.05 * mean(others);
  return first;
}

std::optional<FirstRun> cold_start_of(const Profile& profile, const Group& group) {
  if (!profile.cold) return first_run(profile, group);
  const std::vector<double> firsts = cold_inference_times(profile, group);
  if (firsts.empty()) return std::nullopt;
  return FirstRun{median(firsts), median(group.latency().ticks)};
}

std::vector<bool> find_outliers(const std::vector<double>& latencies) {
  const double lower = percentile(latencies, 0.25);
  const double upper = percentile(latencies, 0.75);
  const double reach = 3 * (upper - lower);
  return mapped(latencies, [&](double each) { return each < lower - reach || each > upper + reach; });
}

std::optional<TwoLevels> find_two_levels(const Group& group) {
  std::vector<double> sorted = group.latency().ticks;
  std::ranges::sort(sorted);
  // Split the sorted latencies at the largest ratio between neighbours. The ratio must be at least 1.8, and
  // at least three runs and a fifth of all runs must be below it.
  double widest = 1.8;
  std::optional<double> least_slow;
  for (std::size_t i = std::max<std::size_t>(3, sorted.size() / 5); i < sorted.size(); ++i) {
    // Let the slowest run be a level by itself only if no other split was found: it may be a prefill, or just
    // a cold run.
    if (i + 1 == sorted.size() && least_slow) break;
    if (sorted[i - 1] <= 0 || sorted[i] / sorted[i - 1] < widest) continue;
    widest = sorted[i] / sorted[i - 1];
    least_slow = sorted[i];
  }
  if (!least_slow) return std::nullopt;
  std::set<std::size_t> slow_numbers;
  std::set<std::size_t> fast_numbers;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    (group.latency().ticks[i] >= *least_slow ? slow_numbers : fast_numbers).insert(group.runs[i].number);
  }
  const auto boundary = std::ranges::lower_bound(sorted, *least_slow);
  TwoLevels levels{median({boundary, sorted.end()}), median({sorted.begin(), boundary})};
  if (*slow_numbers.rbegin() < *fast_numbers.begin()) {
    levels.leading_slow_runs = *fast_numbers.begin();
  } else if (sorted.end() - boundary < std::max<std::ptrdiff_t>(3, std::ssize(sorted) / 50)) {
    return std::nullopt;
  }
  return levels;
}

}  // namespace etinspect
