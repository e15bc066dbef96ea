#include "gate/diff/diff_clocks.h"

#include <algorithm>
#include <functional>
#include <map>

#include "gate/diff/diff_rows.h"

namespace etinspect {

std::vector<ClockDiff> diff_own_clocks(const Group& base, const Group& changed, const DiffTotal& total,
                                       const DiffOptions& options, bool by_symbol) {
  // For a build that lacks a clock, an empty one stands in.
  std::map<std::pair<std::optional<std::string>, std::optional<Unit>>, std::pair<OwnClock, OwnClock>> sides;
  for (OwnClock& clock : own_clocks(base)) sides[{clock.backend, clock.own_unit}].first = clock;
  for (OwnClock& clock : own_clocks(changed)) sides[{clock.backend, clock.own_unit}].second = clock;
  std::vector<ClockDiff> clocks;
  for (const auto& [key, both] : sides) {
    const auto& [before, after] = both;
    const OwnClock& named = after.layers.empty() ? before : after;
    const Scale scale = scale_of(named.own_unit, Scale{total.unit});
    const auto compare = [&](const std::optional<TimeSum>& of_base, const std::optional<TimeSum>& of_new) {
      const auto samples = [&](const Group& group, const std::optional<TimeSum>& sum) {
        if (!sum || sum->parts.empty()) return std::vector<double>();
        return scale.all(samples_of(group.series(*sum), total.by_dump, options.metric));
      };
      return compare_samples(samples(base, of_base), samples(changed, of_new), options.exact)
          .without_samples();
    };
    ClockDiff& clock = clocks.emplace_back(
        ClockDiff{named.backend, named.title(), named.description(), scale.unit, compare(before, after)});
    for (WorkPair& pair : pair_layers(base, before, changed, after, options.rollup, by_symbol)) {
      pair.row.times = compare(pair.base, pair.changed);
      clock.rows.push_back(std::move(pair.row));
    }
    std::ranges::stable_sort(clock.rows, std::greater(),
                             [](const DiffRow& row) { return row.times.delta(); });
  }
  return clocks;
}

}  // namespace etinspect
