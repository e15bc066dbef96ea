#include "gate/diff/track_diff.h"

#include <algorithm>
#include <functional>
#include <set>

#include "gate/diff/diff_rows.h"

namespace etinspect {

std::vector<TrackDiff> diff_backend_tracks(const Group& base, const Group& changed, const DiffTotal& total,
                                           const DiffOptions& options, bool by_symbol) {
  std::set<TrackMeasure> measures;
  for (const Group* group : {&changed, &base}) {
    for (const Track& track : group->backend_tracks()) measures.insert(track.measure);
  }
  const Track absent;
  std::vector<TrackDiff> diffs;
  for (const TrackMeasure& measure : measures) {
    const auto track_in = [&](const Group& group) {
      const Track* track = group.find_track(measure);
      return TrackOfGroup{group, track != nullptr ? *track : absent};
    };
    const TrackOfGroup before = track_in(base);
    const TrackOfGroup after = track_in(changed);
    const Scale scale = measure.scale(Scale{total.unit});
    const auto compare = [&](const std::optional<TimeSum>& of_base, const std::optional<TimeSum>& of_new) {
      const auto samples = [&](const Group& group, const std::optional<TimeSum>& sum) {
        if (!sum || sum->parts.empty()) return std::vector<double>();
        return scale.all(samples_of(group.series(*sum), total.by_dump, options.metric));
      };
      return compare_samples(samples(base, of_base), samples(changed, of_new), options.exact)
          .without_samples();
    };
    TrackDiff& diff = diffs.emplace_back(TrackDiff{
        measure, scale.unit,
        compare(before.track.all_work(base.runs.size()), after.track.all_work(changed.runs.size()))});
    for (WorkPair& pair : pair_work(before, after, options.rollup, by_symbol)) {
      pair.row.times = compare(pair.base, pair.changed);
      diff.rows.push_back(std::move(pair.row));
    }
    std::ranges::stable_sort(diff.rows, std::greater(), [](const DiffRow& row) { return row.times.delta(); });
  }
  return diffs;
}

}  // namespace etinspect
