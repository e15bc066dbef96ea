#include "gate/trend/points.h"

#include <algorithm>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"
#include "base/statistics.h"
#include "base/text.h"
#include "gate/diff/diff.h"
#include "gate/diff/processes.h"
#include "gate/diff/unequal_recordings.h"
#include "link/runs/workload.h"
#include "time/costs.h"

namespace etinspect {
namespace {

/// The code of a remark that says why a diff of the point would be undecided.
constexpr std::string_view kDoubtCode = "doubt";

std::optional<std::uint64_t> macs_of_group(const Group& group, const Costs& costs, const Profile& profile) {
  if (!profile.program && !profile.record) return std::nullopt;
  Cost total = kNoCost;
  for (const Work& work : group.runtime().work) total += costs.of(work, group);
  return total.macs;
}

/// Gives each of the point's pairs the MACs of the same method and phase in `base`.
void add_base_macs(TrendPoint& point, const Profile& base) {
  const Costs costs(base);
  for (const Group& group : group_inferences(base, RunUnit::kWholePrompt)) {
    for (PointTimes& times : point.groups) {
      if (times.pair && times.method == group.method && times.phase == group.phase)
        times.pair->base_macs = macs_of_group(group, costs, base);
    }
  }
}

PairChange change_of_pair(const DiffTotal& total) {
  const Estimate& estimate = total.estimate;
  PairChange pair{*estimate.times.base, estimate.times.change().value_or(0)};
  pair.processes = estimate.processes;
  // With one process of each build, a diff takes runs as its samples, which says nothing about other
  // processes.
  if (estimate.tests.empty() || estimate.processes < 2) return pair;
  const ChangeEstimate& best = estimate.tests.front();
  pair.change = best.change();
  pair.standard_error = best.standard_error;
  pair.degrees_of_freedom = best.degrees_of_freedom;
  return pair;
}

/// Null if the new build did not run the group, or the base did not.
const DiffTotal* total_for(const Diff& diff, const Group& group) {
  const auto found = std::ranges::find_if(diff.totals, [&](const DiffTotal& total) {
    return !total.counter && total.estimate.times.base && total.estimate.times.changed &&
           total.phase == group.phase && (!group.method || total.method == group.method);
  });
  return found == diff.totals.end() ? nullptr : &*found;
}

std::vector<PartTime> parts_in(const DiffTotal* total, bool is_pair) {
  if (total == nullptr) return {};
  return mapped(total->rows, [&](const DiffRow& row) {
    return PartTime{row.key, row.times.changed.value_or(0), is_pair ? row.times.base.value_or(0) : 0};
  });
}

void add_remarks(TrendPoint& point, const Diff& diff) {
  constexpr std::size_t kMostRemarks = 6;
  constexpr std::size_t kLongestMessage = 300;
  const auto add = [&](std::string_view code, const std::string& message) {
    if (std::ranges::count(point.remarks, code, &PointRemark::code) > 0) return;
    PointRemark& remark = point.remarks.emplace_back();
    remark.code = code;
    remark.message = valid_utf8(message.substr(0, kLongestMessage));
  };

  for (const DiffTotal& total : diff.totals) {
    if (!total.doubt.empty()) add(kDoubtCode, total.doubt);
    if (total.counter)
      add(kDoubtCode, "a trend follows the CPU's ticks, and not the NPU's " + *total.counter +
                          "; gate that with `inspect diff`");
  }
  // Leave out `few-dumps`, since the trend checks the number of processes itself.
  for (const Diagnostic& each : diff.diagnostics.all()) {
    if (each.kind != &coded("few-dumps")) add(each.kind->code, each.message);
  }

  std::ranges::stable_sort(point.remarks, std::greater(), effect_of);
  point.remarks.resize(std::min(point.remarks.size(), kMostRemarks));
}

/// Builds a point from the diffs of two builds. Pass a single recording as both, so that its layers get the
/// same keys as a diff's rows.
TrendPoint point_from_diffs(std::string label, const Profile& base, const Profile& changed) {
  TrendPoint point;
  point.label = std::move(label);
  point.is_pair = &base != &changed;
  point.workload = workload_of(changed);
  point.named_by = base.record && changed.record                                        ? "etrecord"
                   : !base.record && !changed.record && base.program && changed.program ? "program"
                                                                                        : "events";
  if (changed.program) point.file_bytes = changed.program->pte.bytes;
  if (const Recording* recording = changed.timings->dumps.front().recording.get()) {
    point.heap_bytes = recording->memory.heap_bytes;
    if (!point.is_pair) point.sweep = recording->sweep;
  }
  const auto diff_by = [&](By by) {
    DiffOptions options;
    options.rollup = RollUp{by};
    return diff(base, changed, options);
  };
  const Diff by_work = diff(base, changed, {});
  const Diff by_op = !base.record == !changed.record ? diff_by(By::kOp) : Diff();
  const Diff by_module = base.record && changed.record ? diff_by(By::kModule) : Diff();
  point.unit = by_work.unit;
  add_remarks(point, by_work);
  const Scale scale = scale_of(changed.timebase, point.unit);
  const Costs costs(changed);
  for (const Group& group : group_inferences(changed, RunUnit::kWholePrompt)) {
    const DiffTotal* total = total_for(by_work, group);
    PointTimes& times = point.groups.emplace_back();
    times.method = group.method;
    times.phase = group.phase;
    times.time = scale(median(group.latency().ticks));
    times.processes = scale.all(summed_layer_medians(group));
    times.shapes = common_shapes(group.runs);
    times.macs = macs_of_group(group, costs, changed);
    if (total == nullptr) continue;
    if (total->estimate.best_case) times.best_case = total->estimate.best_case->changed.value_or(0);
    if (point.is_pair) times.pair = change_of_pair(*total);
    times.parts_by(Breakdown::kWork) = parts_in(total, point.is_pair);
    times.parts_by(Breakdown::kOp) = parts_in(total_for(by_op, group), point.is_pair);
    times.parts_by(Breakdown::kModule) = parts_in(total_for(by_module, group), point.is_pair);
  }
  return point;
}

/// Whether both builds ran the same .pte, taking turns in the same processes. Builds that were recorded
/// separately do not count, since they may have run one program on two runtimes.
bool ran_one_program_in_turns(const Profile& base, const Profile& changed) {
  const Recording* before = base.timings->dumps.front().recording.get();
  const Recording* after = changed.timings->dumps.front().recording.get();
  if (before == nullptr || after == nullptr || !before->pair || before->pair != after->pair ||
      !differences_between(workload_of(base), workload_of(changed)).empty())
    return false;
  if (before->program_digest && after->program_digest) return before->program_digest == after->program_digest;
  // An option can name one program for both builds, which says nothing about what they ran.
  return base.program && changed.program && base.program != changed.program &&
         base.program->file.view() == changed.program->file.view();
}

/// A prompt's tokens, or else the elements of the first method's inputs.
std::optional<std::uint64_t> size_of_point(const TrendPoint& point) {
  if (const auto prompt = point.workload.tokens.find(std::string(kPrefill));
      prompt != point.workload.tokens.end())
    return prompt->second.size() == 1 ? parse_number<std::uint64_t>(prompt->second.begin()->first)
                                      : std::nullopt;
  if (point.groups.empty() || !point.groups.front().shapes) return std::nullopt;
  return sum_of(*point.groups.front().shapes,
                [](const auto& shape) { return shape ? element_count(*shape) : 0; });
}

}  // namespace

TrendPoint point_of_recording(std::string label, const Profile& profile) {
  return point_from_diffs(std::move(label), profile, profile);
}

TrendPoint point_of_pair(std::string label, const Profile& base, const Profile& changed, bool exact) {
  require_two_recordings(base, changed, exact);
  TrendPoint point = point_from_diffs(std::move(label), base, changed);
  if (base.program) point.base_file_bytes = base.program->pte.bytes;
  add_base_macs(point, base);
  point.is_unchanged = ran_one_program_in_turns(base, changed);
  return point;
}

void recognize_sweep(std::span<TrendPoint> points) {
  if (points.size() < 2 || std::ranges::any_of(points, &TrendPoint::is_pair)) return;
  const auto is_swept = [](const TrendPoint& point) { return point.sweep.has_value(); };
  for (const SweepValue::Axis axis : {SweepValue::Axis::kThreads, SweepValue::Axis::kSize}) {
    if (std::ranges::all_of(points, is_swept)) break;
    const auto values = mapped(points, [&](const TrendPoint& point) -> std::optional<std::uint64_t> {
      if (axis == SweepValue::Axis::kSize) return size_of_point(point);
      return point.workload.conditions.threads;
    });
    const std::set distinct(values.begin(), values.end());
    if (distinct.size() < points.size() || *distinct.begin() <= std::uint64_t{0}) continue;
    for (std::size_t i = 0; i < points.size(); ++i) points[i].sweep = SweepValue{axis, *values[i]};
  }
  if (std::ranges::all_of(points, is_swept))
    std::ranges::stable_sort(points, {}, [](const TrendPoint& point) { return point.sweep->value; });
}

GateEffect effect_of(const PointRemark& remark) {
  if (remark.code == kDoubtCode) return GateEffect::kUndecided;
  const DiagnosticKind* kind = find_diagnostic_kind(remark.code);
  // A history from a later release can hold a code that this one does not know.
  return kind != nullptr ? kind->on_gate.effect : GateEffect::kUndecided;
}

}  // namespace etinspect
