// Checks a rule about a module, an op or a backend: its subject. The runtime's ticks decide wherever they can
// tell the subject's time. A module inside a GPU's or an NPU's delegate call has no ticks of its own, so the
// layers that the backend timed replace that call. A subject that ran on both the CPU and the GPU takes at
// least the larger of its two times, and at most their sum.
#include "gate/budget/share_check.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/statistics.h"
#include "gate/budget/budget_names.h"
#include "gate/budget/layer_attribution.h"
#include "gate/diff/branch_work.h"

namespace etinspect {
namespace {

/// The subject's part of one track.
struct TimeOnTrack {
  Attribution time;
  /// The track's total, which is the denominator of a share.
  Series whole;
  /// Null if the clock cannot give the limit's unit.
  std::optional<Scale> scale;

  [[nodiscard]] double figure(const Rule& rule, const Group& group, const TimeSum& sum) const {
    std::vector<double> ticks = group.series(sum).ticks;
    if (!rule.limit.is_percentage) return (*scale)(statistic(rule, ticks));
    if (!rule.percentile) return mean(ticks) / mean(whole.ticks);
    for (std::size_t i = 0; i < ticks.size(); ++i) ticks[i] /= whole.ticks[i];
    return statistic(rule, ticks);
  }
};

bool has_unit_for(const Quantity& limit, Unit clock) {
  return limit.is_percentage || (limit.unit && (is_time(*limit.unit) ? is_time(clock) : limit.unit == clock));
}

bool has_unit_for(const Quantity& limit, const Timebase& timebase) {
  return has_unit_for(limit, timebase.tick) || (timebase.hertz && has_unit_for(limit, Unit::kNs));
}

RuleResult judge(RuleResult result, const Group& group, const std::vector<TimeOnTrack>& tracks) {
  const Rule& rule = *result.rule;
  double least = 0;
  double most = 0;
  std::string why_uncertain;
  std::size_t used = 0;
  bool is_bounded = true;
  bool is_rare = false;
  for (const TimeOnTrack& share : tracks) {
    if (share.time.most.parts.empty()) continue;
    ++used;
    is_rare |= share_of_runs(group, share.time.most) < 1;
    if (why_uncertain.empty()) why_uncertain = share.time.why_uncertain;
    is_bounded &= share.scale.has_value();
    if (!share.scale) continue;
    least = std::max(least, share.figure(rule, group, share.time.least));
    most += share.figure(rule, group, share.time.most);
  }
  if (rule.percentile && rule.is_maximum && is_rare && is_bounded && most == 0) {
    result.reason = "it ran in too few runs for this statistic; use the mean or a higher percentile";
    return result;
  }
  if (why_uncertain.empty() && used <= 1 && is_bounded) return result.judged(least);
  if (is_bounded) result.at_most = rule.limit.is_percentage ? std::min(most, 1.0) : most;
  // The rule is decided if both bounds are on the same side of the limit. A missing upper bound is infinite.
  if (result.admits(least) == (result.at_most ? result.admits(*result.at_most) : !rule.is_maximum))
    return result.judged(least);
  result.reason = !is_bounded ? "some of it ran on the runtime's clock, which cannot give the limit's unit"
                  : why_uncertain.empty() ? "it ran on more than one clock, and their figures are never added"
                                          : why_uncertain;
  return result;
}

}  // namespace

double statistic(const Rule& rule, const std::vector<double>& values) {
  return rule.percentile ? percentile(values, *rule.percentile) : mean(values);
}

RuleResult check_share(const Rule& rule, const Profile& profile, const Group& group, Unit unit,
                       bool& has_run) {
  const Subject subject = subject_of(rule);
  const Quantity& limit = rule.limit;
  RuleResult result{.rule = &rule, .method = group.method, .phase = group.phase, .limit = limit.value};
  const bool runtime_has_unit = has_unit_for(limit, profile.timebase);
  if (!limit.is_percentage) result.unit = runtime_has_unit ? unit : limit.unit;
  std::vector<TimeOnTrack> tracks = {{attribute(profile, group, subject), group.latency()}};
  std::string hint;
  if (!runtime_has_unit || !tracks.front().time.why_uncertain.empty()) {
    std::set<const Row*> replaced_calls;
    for (const Track& track : group.backend_tracks()) {
      const Unit own = *track.measure.unit;
      Attribution time = attribute_layers(group, track, subject);
      if (time.most.parts.empty() || sum_of(track.total.ticks) == 0) continue;
      if (!has_unit_for(limit, own)) {
        hint =
            fmt::format("its layers are timed {}; give the limit as a share{}", track.measure.description(),
                        own == Unit::kTicks ? "" : fmt::format(" or in {}", name_of(own)));
        continue;
      }
      // A backend's cycles have no frequency.
      if (result.unit) result.unit = is_time(own) && is_time(unit) && runtime_has_unit ? unit : limit.unit;
      tracks.push_back({std::move(time), track.total, scale_of(own, result.unit.value_or(own))});
      result.own_clock = track.measure.title();
      for (const Part& part : track.all_work(group.runs.size()).parts)
        replaced_calls.insert(&call_around(part));
    }
    if (!replaced_calls.empty()) tracks.front().time = attribute(profile, group, subject, replaced_calls);
  }
  if (tracks.size() == 1 && result.unit) result.unit = unit;
  if (runtime_has_unit) tracks.front().scale = scale_of(profile.timebase, result.unit.value_or(unit));
  if (result.unit && (runtime_has_unit || tracks.size() == 1)) {
    result.limit = within(fmt::format("the limit '{}'", rule.limit_text),
                          [&] { return in_unit(limit, profile.timebase, *result.unit); });
  }
  has_run |=
      std::ranges::any_of(tracks, [](const TimeOnTrack& share) { return !share.time.most.parts.empty(); });
  result = judge(result, group, tracks);
  if (!result.passed && !hint.empty()) result.reason = hint;
  return result;
}

}  // namespace etinspect
