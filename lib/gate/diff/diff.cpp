#include "gate/diff/diff.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/lists.h"
#include "base/parallel.h"
#include "base/statistics.h"
#include "base/text.h"
#include "gate/diff/branch_work.h"
#include "gate/diff/diff_clocks.h"
#include "gate/diff/rare_work.h"
#include "link/runs/workload.h"

namespace etinspect {
namespace {

/// Deterministic sessions of one build give one figure.
bool sessions_disagree(const std::vector<double>& counts, double threshold) {
  return std::ranges::max(counts) > std::ranges::min(counts) * (1 + threshold);
}

bool is_in_branch(const WorkPair& pair, const Group& base, const Group& changed) {
  return (pair.base && is_branch_work(base, *pair.base)) ||
         (pair.changed && is_branch_work(changed, *pair.changed));
}

struct Side {
  const Profile& profile;
  std::vector<Group> groups;
  Scale scale;

  [[nodiscard]] const std::string& name() const { return profile.timings->dumps.front().name; }

  [[nodiscard]] std::vector<double> samples(const Series& times, bool by_dump,
                                            Metric metric = Metric::kMedian) const {
    return scale.all(samples_of(times, by_dump, metric));
  }

  [[nodiscard]] std::vector<double> loads_per_dump() const {
    std::map<std::uint32_t, double> sums;
    for (const SelectedRun& run : profile.with_loads().runs_of(BlockKind::kLoad)) {
      if (const auto ticks = profile.with_loads().duration(run)) sums[run.run->dump] += *ticks;
    }
    return mapped(sums, [&](const auto& sum) { return scale(sum.second); });
  }
};

/// Pairs each method and phase with itself; null stands for the side that lacks it. A side without a record
/// knows no method's name, so there a phase with one method each is enough.
std::vector<std::pair<const Group*, const Group*>> pair_groups(const std::vector<Group>& base,
                                                               const std::vector<Group>& changed) {
  using Label = std::optional<std::string>;
  std::map<Label, std::size_t> base_methods;
  std::map<Label, std::map<Label, const Group*>> unpaired;
  for (const Group& group : base) ++base_methods[group.phase];
  for (const Group& group : changed) unpaired[group.phase][group.method] = &group;
  std::vector<std::pair<const Group*, const Group*>> pairs;
  for (const Group& group : base) {
    std::map<Label, const Group*>& others = unpaired[group.phase];
    const bool is_alone = base_methods[group.phase] == 1 && others.size() == 1;
    const auto other =
        is_alone && (!group.method || !others.begin()->first) ? others.begin() : others.find(group.method);
    pairs.emplace_back(&group, other == others.end() ? nullptr : others.extract(other).mapped());
  }
  for (const Group& group : changed) {
    if (unpaired[group.phase].contains(group.method)) pairs.emplace_back(nullptr, &group);
  }
  return pairs;
}

int severity_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFaster: return 0;
    case Verdict::kSame: return 1;
    case Verdict::kInconclusive: return 2;
    case Verdict::kSlower: break;
  }
  return 3;
}

class Differ {
 public:
  Differ(const Profile& base, const Profile& changed, const DiffOptions& options)
      : base_{base, group_inferences(base, RunUnit::kWholePrompt)},
        new_{changed, group_inferences(changed, RunUnit::kWholePrompt)},
        options_(options) {
    if (base.timebase.nanoseconds_per_tick().has_value() !=
        changed.timebase.nanoseconds_per_tick().has_value()) {
      fail(
          "{} counts in {} and {} in {}: different units cannot be compared; see --tick-unit and --frequency",
          base_.name(), name_of(base.timebase.tick), new_.name(), name_of(changed.timebase.tick));
    }
    for (Side* side : {&base_, &new_}) {
      result_.unit = side->profile.timebase.output_unit(options.unit);
      side->scale = scale_of(side->profile.timebase, result_.unit);
      result_.warnings.add_all(side->profile.warnings);
      if (options.is_gate) require_measurable(side->profile, !options.counter);
      if (!result_.failed_run) result_.failed_run = first_failed_run(side->profile);
      if (options.is_gate && !options.counter) warn_about_times(side->profile, result_.warnings);
      for (std::string& doubt : doubts_about(side->profile, {.times = !options.counter})) {
        if (std::ranges::count(result_.doubts, doubt) == 0) result_.doubts.push_back(std::move(doubt));
      }
      if (options.is_gate && !options.exact) warn_of_copies(side->profile, result_.warnings);
      if (side->groups.empty() && side->profile.health.failed_runs.empty())
        fail("{}: holds no inference to compare", side->name());
    }
    result_.base = &base;
    result_.changed = &changed;
    compare_workloads();
    if (!options.counter) add_doubts_between(base, changed, result_.doubts);
    if (options.is_gate) require_two_recordings(base, changed, options.exact);
    if (options.rollup && needs_symbols(options.rollup->by) && !base.record != !changed.record) {
      fail("--by {} needs symbols on both sides, and no ETRecord fits {}; pass its own as --{}-etrecord",
           name_of(options.rollup->by), (base.record ? new_ : base_).name(), base.record ? "new" : "base");
    }
  }

  Diff run() {
    for (const auto& [base, changed] : pair_groups(base_.groups, new_.groups)) add_total(base, changed);
    if (result_.totals.empty()) result_.totals.push_back({.title = "inference", .unit = result_.unit});
    result_.load = compare(base_.loads_per_dump(), new_.loads_per_dump());
    return std::move(result_);
  }

 private:
  [[nodiscard]] Comparison compare(std::vector<double> base, std::vector<double> changed) const {
    return compare_samples(std::move(base), std::move(changed), options_.exact);
  }

  void compare_workloads() {
    for (const WorkloadDifference& difference :
         differences_between(workload_of(base_.profile), workload_of(new_.profile))) {
      const std::string message = "the base and the new recording differ in " + difference.description;
      if (!difference.makes_unlike() || options_.unlike) {
        result_.notes.add(note_code::kOtherConditions, message);
      } else if (options_.is_gate) {
        fail("a gate cannot use this: {}; record both alike, or pass --unlike to measure that [{}]", message,
             warning::kUnlikeRecordings);
      } else {
        result_.warnings.add(warning::kUnlikeRecordings, message);
      }
    }
    for (const Side* side : {&base_, &new_}) result_.notes.add_all(notes_on_recordings(side->profile));
  }

  void add_total(const Group* base, const Group* changed) {
    const Group& named = changed != nullptr && (base == nullptr || changed->method) ? *changed : *base;
    DiffTotal& total =
        result_.totals.emplace_back(DiffTotal{named.method, named.phase, named.title(), result_.unit});
    if (base == nullptr || changed == nullptr) {
      const std::vector<double> only = (base != nullptr ? base_ : new_).samples(named.latency, false);
      total.doubt = fmt::format("only the {} side ran {}, so it cannot be compared",
                                base != nullptr ? "base" : "new", total.title);
      total.estimate.times = base != nullptr ? compare(only, {}) : compare({}, only);
      result_.warnings.add(warning::kUnpairedMethod, total.doubt);
      return;
    }
    const std::size_t dumps = std::min(base->latency.dumps(), changed->latency.dumps());
    total.by_dump = dumps >= kEnoughDumps || options_.metric != Metric::kMedian;
    total.estimate.times = compare(base_.samples(base->latency, total.by_dump, options_.metric),
                                   new_.samples(changed->latency, total.by_dump, options_.metric));
    add_rows(total, *base, *changed);
    if (options_.counter) compare_counters(total);
    if (dumps < kEnoughDumps && !options_.exact) {
      result_.warnings.add(
          warning::kFewDumps,
          fmt::format("with {} on a side, the noise between processes cannot be seen, and runs of one "
                      "process share its luck; record seven dumps a side, each in its own process",
                      counted(dumps, "dump")));
    }
    judge(total, options_.counter ? std::min(total.estimate.times.base_samples.size(),
                                             total.estimate.times.new_samples.size())
                                  : dumps);
  }

  /// Without the tests only the median decides, and it overlooks all but the usual branch. How often a branch
  /// is taken is up to the inputs, so both sides are weighted alike.
  void doubt_rare_branches(DiffTotal& total, const Group& base, const Group& changed,
                           const std::vector<WorkPair>& pairs) const {
    double rise = 0;
    for (const WorkPair& pair : pairs) {
      if (!is_in_branch(pair, base, changed)) continue;
      const double was = pair.base ? base_.scale(typical_when_run(base, *pair.base)) : 0;
      if (pair.changed) {
        rise += (new_.scale(typical_when_run(changed, *pair.changed)) - was) *
                share_of_runs(changed, *pair.changed);
      } else if (pair.base) {
        rise -= was * share_of_runs(base, *pair.base);
      }
    }
    const Comparison& medians = total.estimate.times;
    const double least = std::max(medians.base.value_or(0) * options_.threshold, allowance(total.unit));
    if (rise > least && medians.delta() <= least)
      total.doubt =
          "the median held, but the runs that take another branch got slower; compare with --metric mean";
  }

  /// A log prints one figure for all of its inferences.
  void compare_counters(DiffTotal& total) const {
    const auto counts = [&](const Side& side) {
      return counter_per_dump(*side.profile.timings, *options_.counter, options_.is_gate);
    };
    total.by_dump = true;
    total.unit = counter_unit(*options_.counter);
    total.estimate = {compare(counts(base_), counts(new_))};
    const Comparison& times = total.estimate.times;
    if (options_.exact && (sessions_disagree(times.base_samples, options_.threshold) ||
                           sessions_disagree(times.new_samples, options_.threshold)))
      total.doubt =
          "sessions of one side disagree by more than the threshold, so the runs are not deterministic; "
          "leave --exact out";
  }

  /// One pass over the work gives the rows, and the evidence of the floors and the layers.
  void add_rows(DiffTotal& total, const Group& base, const Group& changed) const {
    // A record and a program spell operators differently.
    const bool by_symbol =
        (base_.profile.record && new_.profile.record) ||
        (!base_.profile.record && !new_.profile.record && base_.profile.program && new_.profile.program);
    const Extent extent = common_extent(base.latency, changed.latency);
    const bool needs_layers = !options_.counter && options_.metric == Metric::kMedian;
    std::vector<LayerPair> layers;
    const auto measure = [&](const std::optional<RollUp>& rollup, bool for_rows, bool for_layers) {
      std::vector<WorkPair> pairs = pair_work(base, changed, rollup, by_symbol);
      pool_rare_work(pairs, base, changed);
      if (for_layers && options_.exact) doubt_rare_branches(total, base, changed, pairs);
      if (for_rows) total.rows.resize(pairs.size());
      if (for_layers) layers.resize(pairs.size());
      const std::size_t work = pairs.size() * (base.runs.size() + changed.runs.size());
      parallel_for(pairs.size(), worker_count(work, kSamplesWorthAThread), [&](std::size_t i) {
        const std::optional<TimeSum>& before = pairs[i].base;
        const std::optional<TimeSum>& after = pairs[i].changed;
        const bool by_branch = options_.metric == Metric::kMedian && is_in_branch(pairs[i], base, changed);
        const auto sample = [&](const Side& side, const Group& group, const std::optional<TimeSum>& sum,
                                LayerSamples LayerPair::*layer) {
          if (!sum) return std::vector<double>();
          Series times = group.series(*sum);
          if (for_layers) layers[i].*layer = sample_layer(group, times, side.scale, extent);
          if (by_branch && total.by_dump) return side.scale.all(typical_per_dump(group, times));
          // The runs that took another branch would only dilute the test.
          if (by_branch && std::ranges::max(times.ticks) > 0) std::erase(times.ticks, 0);
          return side.samples(times, total.by_dump, options_.metric);
        };
        Comparison times = compare(sample(base_, base, before, &LayerPair::base),
                                   sample(new_, changed, after, &LayerPair::changed));
        if (for_layers) layers[i].key = pairs[i].row.key;
        if (!for_rows) return;
        if (by_branch && !total.by_dump) {
          if (before) times.base = base_.scale(base.typical(*before));
          if (after) times.changed = new_.scale(changed.typical(*after));
        }
        total.rows[i] = pairs[i].row;
        total.rows[i].times = times.without_samples();
      });
    };
    measure(options_.rollup, true, needs_layers && !options_.rollup);
    if (needs_layers && options_.rollup) measure(std::nullopt, false, true);
    if (needs_layers) add_layer_evidence(total.estimate, layers, extent, total.by_dump && !options_.exact);
    total.own_clocks = diff_own_clocks(base, changed, total, options_, by_symbol);
    std::ranges::stable_sort(total.rows, std::greater(),
                             [](const DiffRow& row) { return row.times.delta(); });
  }

  [[nodiscard]] double allowance(Unit unit) const {
    if (!options_.allowance) return 0;
    return within("--allow", [&] {
      if (!options_.counter) return in_unit(*options_.allowance, new_.profile.timebase, unit);
      if (options_.allowance->is_percentage || options_.allowance->unit.value_or(unit) != unit)
        fail("a counter is allowed a plain number or {}", name_of(unit));
      return options_.allowance->value;
    });
  }

  void judge(DiffTotal& total, std::size_t dumps) const {
    const Comparison& times = total.estimate.times;
    std::optional<Interval>& interval = total.estimate.interval;
    if (!options_.exact) interval = change_interval(times.base_samples, times.new_samples);
    // The interval is centred on the median of the ratios, which is not quite the ratio of the medians.
    if (const auto change = times.change(); change && interval)
      interval = {std::min(interval->low, *change), std::max(interval->high, *change)};
    total.decision =
        decide(total.estimate, {options_.threshold, allowance(total.unit), options_.exact}, dumps);
    // A slowdown that was seen stands, whatever else was not.
    const bool is_in_doubt =
        !result_.doubts.empty() && options_.is_gate && total.decision.verdict != Verdict::kSlower;
    if (is_in_doubt || !total.doubt.empty()) total.decision = {};
  }

  Side base_;
  Side new_;
  const DiffOptions& options_;
  Diff result_;
};

}  // namespace

const DiffTotal& Diff::worst() const {
  return *std::ranges::max_element(totals, {}, [](const DiffTotal& total) {
    return std::pair(severity_of(total.decision.verdict), total.estimate.times.change());
  });
}

Outcome Diff::outcome() const {
  if (failed_run || worst().decision.verdict == Verdict::kSlower) return Outcome::kFailed;
  return worst().decision.verdict == Verdict::kInconclusive ? Outcome::kUndecided : Outcome::kPassed;
}

Diff diff(const Profile& base, const Profile& changed, const DiffOptions& options) {
  return Differ(base, changed, options).run();
}

}  // namespace etinspect
