#include "gate/diff.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "gate/diff_rows.h"
#include "profile/statistics.h"

namespace etinspect {
namespace {

struct Side {
  const Profile& profile;
  std::vector<Group> groups;
  Scale scale;

  [[nodiscard]] const std::string& name() const { return profile.timings->dumps.front().name; }

  [[nodiscard]] std::vector<double> samples(const Series& times, bool by_dump) const {
    return scale.all(by_dump ? times.per_dump(median) : times.ticks);
  }

  [[nodiscard]] std::vector<double> loads_per_dump() const {
    std::map<std::uint32_t, double> sums;
    for (const SelectedRun& run : profile.runs_of(BlockKind::kLoad)) {
      if (const auto ticks = profile.duration(run)) sums[run.run->dump] += *ticks;
    }
    std::vector<double> loads;
    loads.reserve(sums.size());
    for (const auto& [dump, ticks] : sums) loads.push_back(scale(ticks));
    return loads;
  }
};

/// A side without a record knows no method's name, so there a phase with one method each is enough.
const Group* counterpart(const Group& group, const std::vector<Group>& own,
                         const std::vector<Group>& others) {
  for (const Group& other : others) {
    if (other.phase != group.phase) continue;
    const bool alone = std::ranges::count(own, group.phase, &Group::phase) == 1 &&
                       std::ranges::count(others, group.phase, &Group::phase) == 1;
    if (other.method == group.method || (alone && (!other.method || !group.method))) return &other;
  }
  return nullptr;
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
      : base_{base, group_inferences(base)}, new_{changed, group_inferences(changed)}, options_(options) {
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
      if (side->groups.empty() && side->profile.health.failed_runs.empty())
        fail("{}: holds no inference to compare", side->name());
    }
    if (options.rollup && needs_symbols(options.rollup->by) && !base.record != !changed.record) {
      fail("--by {} needs symbols on both sides, and no ETRecord fits {}; pass its own as --{}-etrecord",
           name_of(options.rollup->by), (base.record ? new_ : base_).name(), base.record ? "new" : "base");
    }
  }

  Diff run() {
    for (const Group& group : base_.groups) add_total(&group, counterpart(group, base_.groups, new_.groups));
    for (const Group& group : new_.groups) {
      if (counterpart(group, new_.groups, base_.groups) == nullptr) add_total(nullptr, &group);
    }
    if (result_.totals.empty()) result_.totals.push_back({.title = "inference", .unit = result_.unit});
    result_.load = compare(base_.loads_per_dump(), new_.loads_per_dump());
    return std::move(result_);
  }

 private:
  [[nodiscard]] Comparison compare(std::vector<double> base, std::vector<double> changed) const {
    Comparison comparison{std::move(base), std::move(changed)};
    if (!comparison.base_samples.empty()) comparison.base = median(comparison.base_samples);
    if (!comparison.new_samples.empty()) comparison.changed = median(comparison.new_samples);
    if (comparison.base && comparison.changed && !options_.exact) {
      comparison.p_value = mann_whitney_p(comparison.base_samples, comparison.new_samples);
    }
    return comparison;
  }

  void add_total(const Group* base, const Group* changed) {
    const Group& named = changed != nullptr && (base == nullptr || changed->method) ? *changed : *base;
    DiffTotal& total =
        result_.totals.emplace_back(DiffTotal{named.method, named.phase, named.title(), result_.unit});
    if (base == nullptr || changed == nullptr) {
      const std::vector<double> only = (base != nullptr ? base_ : new_).samples(named.latency, false);
      total.times = base != nullptr ? compare(only, {}) : compare({}, only);
      result_.warnings.add(warning::kUnpairedMethod,
                           fmt::format("only the {} side ran {}, so it cannot be compared",
                                       base != nullptr ? "base" : "new", total.title));
      return;
    }
    const std::size_t dumps = std::min(base->latency.dumps(), changed->latency.dumps());
    total.by_dump = dumps >= kEnoughDumps;
    total.times =
        compare(base_.samples(base->latency, total.by_dump), new_.samples(changed->latency, total.by_dump));
    add_rows(total, *base, *changed);
    if (options_.counter) {
      // A log prints one figure for all of its inferences.
      total.by_dump = true;
      total.unit = counter_unit(*options_.counter);
      total.times = compare(counter_per_dump(*base_.profile.timings, *options_.counter, options_.is_gate),
                            counter_per_dump(*new_.profile.timings, *options_.counter, options_.is_gate));
    }
    if (dumps < kEnoughDumps && !options_.exact) {
      result_.warnings.add(
          warning::kFewDumps,
          fmt::format("with {} on a side, the noise between processes cannot be seen, and runs of one "
                      "process share its luck; record 5 or more dumps a side, each in its own process",
                      counted(dumps, "dump")));
    }
    judge(total);
  }

  void add_rows(DiffTotal& total, const Group& base, const Group& changed) const {
    const bool by_symbol = base_.profile.record && new_.profile.record;
    const std::vector<WorkPair> pairs = pair_work(base, changed, options_.rollup, by_symbol);
    total.rows.resize(pairs.size());
    const std::size_t work = pairs.size() * (base.runs.size() + changed.runs.size());
    parallel_for(pairs.size(), worker_count(work, kSamplesWorthAThread), [&](std::size_t i) {
      const WorkPair& pair = pairs[i];
      const auto samples = [&](const Side& side, const Group& group, const std::optional<TimeSum>& sum) {
        return sum ? side.samples(group.series(*sum), total.by_dump) : std::vector<double>();
      };
      const Comparison times = compare(samples(base_, base, pair.base), samples(new_, changed, pair.changed));
      total.rows[i] = pair.row;
      // Only the totals' samples are shown, and the rows' would be as large as the dumps' columns.
      total.rows[i].times = {.base = times.base, .changed = times.changed, .p_value = times.p_value};
    });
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

  void judge(DiffTotal& total) const {
    const Comparison& times = total.times;
    const double least = std::max(options_.threshold * times.base.value_or(0), allowance(total.unit));
    if (!options_.exact && !can_be_significant(times.base_samples.size(), times.new_samples.size())) return;
    total.verdict = Verdict::kSame;
    if (times.p_value.value_or(0) < kSignificance && std::abs(times.delta()) > least) {
      total.verdict = times.delta() > 0 ? Verdict::kSlower : Verdict::kFaster;
    }
    if (!options_.exact) total.interval = change_interval(times.base_samples, times.new_samples);
    // The interval is centred on the median of the ratios, which is not quite the ratio of the medians.
    if (const auto change = times.change(); change && total.interval) {
      total.interval = {std::min(total.interval->low, *change), std::max(total.interval->high, *change)};
    }
  }

  Side base_;
  Side new_;
  const DiffOptions& options_;
  Diff result_;
};

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"faster", "same", "inconclusive", "slower"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::optional<double> Comparison::change() const {
  if (!base || !changed) return std::nullopt;
  return *base == *changed ? 0 : *changed / *base - 1;
}

const DiffTotal& Diff::worst() const {
  return *std::ranges::max_element(totals, {}, [](const DiffTotal& total) {
    return std::pair(severity_of(total.verdict), total.times.change());
  });
}

Outcome Diff::outcome() const {
  if (failed_run || worst().verdict == Verdict::kSlower) return Outcome::kFailed;
  return worst().verdict == Verdict::kInconclusive ? Outcome::kUndecided : Outcome::kPassed;
}

Diff diff(const Profile& base, const Profile& changed, const DiffOptions& options) {
  return Differ(base, changed, options).run();
}

}  // namespace etinspect
