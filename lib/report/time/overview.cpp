#include "report/time/overview.h"

#include <algorithm>

#include "base/lists.h"
#include "link/runs/workload.h"
#include "time/latency.h"

namespace etinspect {
namespace {

template <bool kTypical>
Keyed<Share> backend_split(const GroupSummary& summary) {
  Keyed<Share> split;
  for (const Bucket& backend : summary.backends)
    split.emplace_back(backend.key.text,
                       Share{kTypical ? backend.typical_share : backend.mean / summary.latency.mean});
  return split;
}

std::optional<Amount> first_latency(const GroupSummary& summary) {
  const std::optional<FirstRun> first = cold_start_of(summary.overview->profile, *summary.group);
  return first ? std::optional(amount(first->latency, summary.overview->scale)) : std::nullopt;
}

}  // namespace

Overview::Overview(const Profile& of, const ReportOptions& options)
    : profile(of),
      groups(group_inferences(of)),
      scale(scale_of(of.timebase, of.timebase.output_unit(options.unit))),
      figures{options.unit},
      total_ticks(sum_of(groups, &Group::total_ticks)),
      wants_own_clock(options.own_clock) {}

bool Overview::has_own_clock() const {
  return std::ranges::any_of(groups, [](const Group& group) { return !group.backend_tracks().empty(); });
}

void GroupSummary::declare(Fields<GroupSummary>& fields) {
  fields.include(label_fields<&GroupSummary::group>)
      .add("runs", [](auto& of) { return of.group->runs.size(); })
      .add("unit", [](auto& of) { return of.overview->scale.unit; })
      .add("min", [](auto& of) { return amount(of.latency.min, of.overview->scale); })
      .add("p50", [](auto& of) { return amount(of.latency.p50, of.overview->scale); })
      .add("p90", [](auto& of) { return amount(of.latency.p90, of.overview->scale); })
      .add("p99", [](auto& of) { return amount(of.latency.p99, of.overview->scale); })
      .add("max", [](auto& of) { return amount(of.latency.max, of.overview->scale); })
      .add("avg", [](auto& of) { return amount(of.latency.mean, of.overview->scale); })
      .add<first_latency>("first", "The median of the processes' first inferences")
      .add<backend_split<false>>("split", "Each backend's share of the mean")
      .add<backend_split<true>>("typical_split", "The same by medians, as tables show it")
      .add("time", "The sum over the runs",
           [](auto& of) { return amount(of.group->total_ticks(), of.overview->scale); })
      .add("time_share", "Of that sum over all methods and phases",
           [](auto& of) { return Share{of.group->total_ticks() / of.overview->total_ticks}; })
      .add("shapes", kShapesDoc, [](auto& of) { return shapes_value(common_shapes(of.group->runs)); });
}

void OverviewHead::declare(Fields<OverviewHead>& fields) { fields.include(overview_fields); }

std::vector<GroupSummary> summaries_of(const Overview& overview) {
  return mapped(overview.groups, [&](const Group& group) {
    return GroupSummary{&overview, &group, summarize(group.latency().ticks),
                        roll_up(group, group.runtime(), {By::kBackend})};
  });
}

Keyed<double> mean_counters(const Timings& timings) {
  Keyed<double> counters;
  for (const Track& track : counter_tracks(timings))
    counters.emplace_back(*track.measure.counter, mean(track.total.ticks));
  return counters;
}

}  // namespace etinspect
