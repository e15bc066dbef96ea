#include "gate/diff/diff.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/lists.h"

#include "base/diagnostic_kinds.h"
#include "base/statistics.h"
#include "base/text.h"
#include "gate/diff/control_flow.h"
#include "gate/diff/counter_diff.h"
#include "gate/diff/rare_work.h"
#include "gate/diff/track_diff.h"
#include "gate/diff/unequal_recordings.h"
#include "gate/diff/work_diff.h"
#include "gate/statistics/mann_whitney.h"
#include "link/runs/workload.h"

namespace etinspect {
namespace {

struct Side {
  const Profile& profile;
  std::vector<Group> groups;
  Scale scale;

  [[nodiscard]] const std::string& name() const { return profile.timings->dumps.front().name; }

  /// True for console logs that hold no dump.
  [[nodiscard]] bool has_only_counters() const {
    return std::ranges::all_of(profile.timings->dumps,
                               [](const Dump& dump) { return dump.bytes.size() == 0; });
  }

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

/// Pairs each method and phase with itself; null stands for the build that lacks it. Without an ETRecord or a
/// .pte the methods have no names, so a phase that has one method in each build is paired whatever they are
/// called.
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
    if (!compares_only_a_counter() && base.timebase.nanoseconds_per_tick().has_value() !=
                                          changed.timebase.nanoseconds_per_tick().has_value()) {
      fail(
          "{} counts in {} and {} in {}: different units cannot be compared; see --tick-unit and --frequency",
          base_.name(), name_of(base.timebase.tick), new_.name(), name_of(changed.timebase.tick));
    }
    for (Side* side : {&base_, &new_}) {
      result_.unit = side->profile.timebase.output_unit(options.unit);
      side->scale = scale_of(side->profile.timebase, result_.unit);
      result_.diagnostics.add_all(side->profile.diagnostics);

      if (options.is_gate && !options.counter) warn_of_logged_values(side->profile, result_.diagnostics);

      if (options.is_gate && !options.exact) warn_of_copies(side->profile, result_.diagnostics);
    }
    result_.base = &base;
    result_.changed = &changed;
    compare_workloads();
    diagnose_unequal_recordings(base, changed, result_.diagnostics);
    if (auto unrun = changed_code_that_never_ran(base, changed))
      result_.diagnostics.add(coded("untested-change"), std::move(*unrun));
    result_.objections =
        objections_to(result_.diagnostics, options.counter ? gate_basis::kCounters : gate_basis::kAllTimes);
    if (options.is_gate) result_.objections.refuse_if_unusable();
    for (const Side* side : {&base_, &new_}) {
      if (side->groups.empty() && side->profile.health.failed_runs.empty() && !side->has_only_counters())
        fail("{}: holds no inference to compare", side->name());
    }
    if (options.is_gate) require_two_recordings(base, changed, options.exact);
    if (options.rollup && needs_symbols(options.rollup->by) && !base.record != !changed.record) {
      fail("--by {} needs an ETRecord for each build, and none fits {}; pass its own as --{}-etrecord",
           name_of(options.rollup->by), (base.record ? new_ : base_).name(), base.record ? "new" : "base");
    }
  }

  Diff run() {
    if (compares_only_a_counter()) {
      add_counter_total(options_.counter.value_or(""));
    } else {
      for (const auto& [base, changed] : pair_groups(base_.groups, new_.groups)) add_total(base, changed);
    }
    if (result_.totals.empty()) {
      DiffTotal& total = result_.totals.emplace_back(DiffTotal{.title = "inference", .unit = result_.unit});
      if (base_.has_only_counters() && new_.has_only_counters())
        total.doubt = "the logs hold no times; name a counter to compare in their place with --counter";
    }
    if (!options_.counter) add_npu_totals();
    result_.load = compare(base_.loads_per_dump(), new_.loads_per_dump());
    return std::move(result_);
  }

 private:
  /// With no dump on one side there are no methods to pair, and no layers to explain a change.
  [[nodiscard]] bool compares_only_a_counter() const {
    return options_.counter && (base_.has_only_counters() || new_.has_only_counters());
  }

  void add_counter_total(const std::string& counter) {
    DiffTotal& total = result_.totals.emplace_back(DiffTotal{.title = "inference"});
    compare_counter(total, counter, *base_.profile.timings, *new_.profile.timings, options_);
    judge(total, allowance(total.unit));
  }

  [[nodiscard]] Comparison compare(std::vector<double> base, std::vector<double> changed) const {
    return compare_samples(std::move(base), std::move(changed), options_.exact);
  }

  void compare_workloads() {
    for (const WorkloadDifference& difference :
         differences_between(workload_of(base_.profile), workload_of(new_.profile))) {
      const std::string message = "the base and the new recording differ in " + difference.description;
      if (!difference.makes_incomparable() || options_.unlike) {
        result_.diagnostics.add(coded("other-conditions"), message);
      } else {
        result_.diagnostics.add(coded("unlike-recordings"),
                                message + "; record both alike, or pass --unlike to measure that");
      }
    }
  }

  void add_total(const Group* base, const Group* changed) {
    const Group& named = changed != nullptr && (base == nullptr || changed->method) ? *changed : *base;
    DiffTotal& total =
        result_.totals.emplace_back(DiffTotal{named.method, named.phase, named.title(), result_.unit});
    if (base == nullptr || changed == nullptr) {
      const std::vector<double> only = (base != nullptr ? base_ : new_).samples(named.latency(), false);
      total.doubt = fmt::format("only the {} build ran {}, so it cannot be compared",
                                base != nullptr ? "base" : "new", total.title);
      total.estimate.times = base != nullptr ? compare(only, {}) : compare({}, only);
      result_.diagnostics.add(coded("unpaired-method"), total.doubt);
      return;
    }
    const std::size_t dumps = std::min(base->latency().dumps(), changed->latency().dumps());
    total.by_dump = dumps >= kFewestProcesses || options_.metric != Metric::kMedian;
    if (dumps < kFewestProcesses && !options_.exact) {
      result_.diagnostics.add(
          coded("few-dumps"),
          fmt::format("with {} of a build, the variation between processes cannot be seen, and more runs "
                      "in one process do not average it out; record seven dumps of each build, each "
                      "in its own process",
                      counted(dumps, "dump")));
    }
    compare_times(total, {{base, base_.scale},
                          {changed, new_.scale},
                          choose_processes(base_.profile, *base, new_.profile, *changed),
                          options_.metric,
                          total.by_dump,
                          options_.exact});
    if (options_.counter)
      compare_counter(total, *options_.counter, *base_.profile.timings, *new_.profile.timings, options_);
    judge(total, allowance(total.unit));
    if (!options_.counter && options_.metric != Metric::kMean) check_loops(total, *base, *changed);
  }

  /// Adds the rows, and the tests on the latency.
  void compare_times(DiffTotal& total, const WorkComparison& how) const {
    const Group& base = *how.base.group;
    const Group& changed = *how.changed.group;
    // Match rows by module and operator only if both builds get their names from the same kind of file, since
    // an ETRecord and a .pte spell operators differently.
    const bool by_symbol =
        (base_.profile.record && new_.profile.record) ||
        (!base_.profile.record && !new_.profile.record && base_.profile.program && new_.profile.program);
    const auto pairs_by = [&](const std::optional<RollUp>& rollup) {
      std::vector<WorkPair> pairs =
          pair_work({base, base.runtime()}, {changed, changed.runtime()}, rollup, by_symbol);
      pool_rare_work(pairs, base, changed);
      return pairs;
    };
    Estimate& estimate = total.estimate;
    estimate = {.times = compare(base_.samples(base.latency(), total.by_dump, options_.metric),
                                 new_.samples(changed.latency(), total.by_dump, options_.metric)),
                .is_paired = how.processes.are_paired,
                .processes = how.processes.base.size()};
    total.backend_tracks = diff_backend_tracks(base, changed, total, options_, by_symbol);
    const bool tests_layers = !options_.counter && options_.metric == Metric::kMedian;
    if (options_.rollup || !tests_layers)
      total.rows = compare_work(how, pairs_by(options_.rollup), true, false).rows;
    if (tests_layers) {
      const std::vector<WorkPair> pairs = pairs_by(std::nullopt);
      WorkDiff work = compare_work(how, pairs, !options_.rollup, true);
      if (!options_.rollup) total.rows = std::move(work.rows);
      estimate.best_case = best_case_times(work.layers);
      estimate.has_branches = base.has_branches() || changed.has_branches();
      if (options_.exact) check_branches(total, rise_in_branches(how, pairs));
      if (!options_.exact && total.by_dump) add_layer_tests(estimate, work.layers);
    }
    if (options_.exact) return;
    const Comparison& times = estimate.times;
    if (estimate.is_paired) {
      add_median_test(estimate, of_processes(times.base_samples, how.processes.base),
                      of_processes(times.new_samples, how.processes.changed));
    } else {
      add_median_test(estimate, times.base_samples, times.new_samples);
    }
  }

  /// Makes `total` undecided if the median held, but slower branches add too much (`rise`) to an average run.
  /// With --exact the median decides, and it sees only the branch that most runs take.
  void check_branches(DiffTotal& total, double rise) const {
    const Comparison& medians = total.estimate.times;
    const double limit = std::max(medians.base.value_or(0) * options_.threshold, allowance(total.unit));
    if (rise > limit && medians.delta() <= limit)
      total.doubt =
          "the median held, but the runs that take another branch got slower; compare with --metric mean";
  }

  /// Makes a passing `total` undecided if extra loop iterations in some runs push the average run beyond the
  /// threshold. Neither the median nor the best-case time shows those.
  void check_loops(DiffTotal& total, const Group& base, const Group& changed) const {
    const Decision& decision = total.decision;
    if (decision.verdict != Verdict::kSame && decision.verdict != Verdict::kFaster) return;
    const double factor = iteration_factor(changed) / iteration_factor(base);
    const double was = decision.decided_by->base;
    const double rise = decision.decided_by->changed * factor - was;
    if (factor <= 1 || rise <= std::max(was * options_.threshold, allowance(total.unit))) return;
    total.doubt = fmt::format(
        "the median held, but a loop has more iterations in some runs, which adds about {:.0f}% to an "
        "average run; compare with --metric mean",
        100 * (factor - 1));
    total.decision = {};
  }

  void add_npu_totals() {
    std::vector<DiffTotal> totals = npu_cycle_totals(*base_.profile.timings, *new_.profile.timings, options_);
    // Give the NPU's cycles no allowance, since --allow is a time on the CPU's clock.
    for (DiffTotal& total : totals) judge(total, 0);
    if (totals.empty() && options_.is_gate) {
      for (const Side* side : {&base_, &new_}) warn_of_ungated_npu(side->profile, result_.diagnostics);
    }
    append(result_.totals, std::move(totals));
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

  void judge(DiffTotal& total, double allowed) const {
    const Comparison& times = total.estimate.times;
    std::optional<Interval>& interval = total.estimate.interval;
    if (!options_.exact) interval = change_interval(times.base_samples, times.new_samples);
    // Widen the interval to include the reported change. The interval is built around the median of the
    // ratios, which is not quite the ratio of the medians.
    if (const auto change = times.change(); change && interval)
      interval = {std::min(interval->low, *change), std::max(interval->high, *change)};
    total.decision = decide(total.estimate, {options_.threshold, allowed, options_.exact, options_.is_gate});
    // A slowdown that was measured fails the gate, even if something else was not measured.
    const bool cannot_pass = !result_.objections.undecided.empty() && options_.is_gate &&
                             total.decision.verdict != Verdict::kSlower;
    if (cannot_pass || !total.doubt.empty()) total.decision = {};
  }

  Side base_;
  Side new_;
  const DiffOptions& options_;
  Diff result_;
};

}  // namespace

const DiffTotal& Diff::worst() const {
  return *std::ranges::max_element(totals, {}, [](const DiffTotal& total) {
    const std::optional<TestResult>& deciding = total.decision.decided_by;
    return std::pair(severity_of(total.decision.verdict),
                     deciding ? deciding->change() : total.estimate.times.change());
  });
}

Outcome Diff::outcome() const {
  const Verdict verdict = worst().decision.verdict;
  return objections.applied_to(verdict == Verdict::kSlower         ? Outcome::kFailed
                               : verdict == Verdict::kInconclusive ? Outcome::kUndecided
                                                                   : Outcome::kPassed);
}

Diff diff(const Profile& base, const Profile& changed, const DiffOptions& options) {
  return Differ(base, changed, options).run();
}

}  // namespace etinspect
