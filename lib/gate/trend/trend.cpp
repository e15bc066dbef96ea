// A series is a chain of comparisons. A pair is one link, measured against its own base. A stretch of single
// recordings is one link too, from the point before the stretch (or its first) to the latest:
//
//   point    A    B    C   [C→D] [D→E]   F    G
//   link     └────────┘     ─     ─ └────────┘
//
// The links' ratios multiply, and the variances of their logarithms add. So a pair's machine does not matter,
// and the noise of B and F is not in the total.
#include "gate/trend/trend.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "gate/trend/change_points.h"
#include "gate/trend/drift_verdict.h"
#include "gate/trend/layer_steps.h"
#include "gate/trend/part_trends.h"
#include "gate/trend/points.h"
#include "link/profile.h"

namespace etinspect {
namespace {

constexpr double kSmallestStep = 0.01;
/// The one-sided p-value up to which a pair's change is a step.
constexpr double kStepLevel = 0.005;
/// A cap on the degrees of freedom. More would hardly narrow an interval, and are slower to compute with.
constexpr std::size_t kEnoughDegrees = 60;

/// Finds or adds the series for the method and phase of `times`. If a method's name is unknown, the point
/// continues the only series of that phase.
TrendSeries& series_for(std::vector<TrendSeries>& all, const TrendPoint& point, const PointTimes& times) {
  const auto same = std::ranges::find_if(all, [&](const TrendSeries& series) {
    return series.method == times.method && series.phase == times.phase;
  });
  if (same != all.end()) return *same;
  if (std::ranges::count(all, times.phase, &TrendSeries::phase) == 1 &&
      std::ranges::count(point.groups, times.phase, &PointTimes::phase) == 1) {
    TrendSeries& only = *std::ranges::find(all, times.phase, &TrendSeries::phase);
    if (!only.method) only.method = times.method;
    if (!times.method || only.method == times.method) return only;
  }
  TrendSeries& added = all.emplace_back();
  added.method = times.method;
  added.phase = times.phase;
  return added;
}

/// Noise only adds time, so a point's level is that of its faster processes, as in a diff.
Level level_of(const PointTimes& times, bool exact) {
  if (exact) return {std::log(std::max(times.time, 1e-12)), 0.0, kEnoughDegrees};
  if (times.processes.size() < 2) return {std::log(std::max(times.processes.front(), 1e-12))};
  // Comparing the sample with itself gives its trimmed mean, with twice its variance and degrees of freedom.
  const ChangeEstimate itself = estimate_separate(times.processes, times.processes, Keep::kFastest);
  return {std::log(itself.base), itself.standard_error * itself.standard_error / 2,
          itself.degrees_of_freedom / 2};
}

/// For single recordings. `is_comparable` says of each row whether it was recorded like the one before.
void mark_steps(std::span<TrendRow> rows, const std::vector<ChangePoint>& change_points,
                const std::vector<bool>& is_comparable) {
  const auto mark = [&](std::size_t i, double rise) {
    const double change = *rows[i].change;
    rows[i].is_step |=
        is_comparable[i] && std::min(std::abs(change), std::abs(rise)) >= kSmallestStep && rise * change > 0;
  };
  // One slow recording is more often a busy machine than a commit that was reverted. Such a commit still
  // shows in its layer, if the series is long enough for that.
  const auto is_spike = [&](std::size_t i) {
    if (rows.size() < kFewestPointsForNoise || i == 0 || i + 1 == rows.size()) return false;
    const double share_undone = -*rows[i + 1].change / *rows[i].change;
    return share_undone > 0.5 && share_undone < 2;
  };
  for (const auto& [i, rise] : change_points) {
    if (!is_spike(i) && !is_spike(i - 1)) mark(i, std::expm1(rise));
  }
  std::vector<std::optional<LayerStep>> layer_steps = find_layer_steps(rows, kSmallestStep);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (!layer_steps[i] || !is_comparable[i]) continue;
    mark(i, layer_steps[i]->change);
    rows[i].layer_step = std::move(layer_steps[i]);
  }
}

/// The product of independent links.
class Chain {
 public:
  /// `variance` is of `log_ratio`; null if it is unknown.
  [[nodiscard]] Chain with(double log_ratio, std::optional<double> variance, std::size_t degrees,
                           std::size_t processes) const {
    Chain longer = *this;
    longer.log_ratio_ += log_ratio;
    longer.is_error_known_ &= variance.has_value();
    longer.variance_ += variance.value_or(0);
    longer.squares_per_degree_ +=
        std::pow(variance.value_or(0), 2) / static_cast<double>(std::max<std::size_t>(degrees, 1));
    longer.processes_ = std::min(processes_, processes);
    return longer;
  }

  void set_total_of(TrendRow& row) const {
    // Welch and Satterthwaite's degrees of freedom for a sum of variances.
    const double degrees = squares_per_degree_ > 0 ? variance_ * variance_ / squares_per_degree_ : 1;
    constexpr double kFarthest = 100;
    row.total = {
        1, std::exp(std::clamp(log_ratio_, -kFarthest, kFarthest)), std::sqrt(variance_),
        static_cast<std::size_t>(std::clamp(std::round(degrees), 1.0, static_cast<double>(kEnoughDegrees)))};
    row.processes = processes_;
    if (is_error_known_) row.interval = row.total.interval();
  }

 private:
  double log_ratio_ = 0;
  double variance_ = 0;
  double squares_per_degree_ = 0;
  bool is_error_known_ = true;
  std::size_t processes_ = SIZE_MAX;
};

class TrendBuilder {
 public:
  TrendBuilder(const std::vector<TrendPoint>& points, const TrendOptions& options)
      : points_(points), options_(options) {}

  Trend build() {
    trend_.unit = points_.front().unit;
    if (points_.front().sweep && std::ranges::all_of(points_, [&](const TrendPoint& point) {
          return point.sweep && point.sweep->axis == points_.front().sweep->axis;
        }))
      trend_.axis = points_.front().sweep->axis;
    for (const TrendPoint& point : points_) add_point(point);
    for (TrendSeries& series : trend_.series) follow(series);
    if (trend_.series.empty()) add_doubt("no inference ran to its end");
    // A total rests on the last point, even if none of its runs completed.
    weigh_remarks(points_.back());
    return std::move(trend_);
  }

 private:
  void add_point(const TrendPoint& point) {
    if (point.unit != trend_.unit)
      fail("{} counts in {} and {} in {}; different units cannot be compared", points_.front().label,
           name_of(trend_.unit), point.label, name_of(point.unit));
    for (const PointRemark& remark : point.remarks) {
      const DiagnosticKind* kind = find_diagnostic_kind(remark.code);
      const std::string message = point.label + ": " + remark.message;
      if (is_accepted(remark)) {
        trend_.diagnostics.add(coded("other-conditions"), message);
      } else if (kind != nullptr) {
        trend_.diagnostics.add(*kind, message);
      }
    }
    for (const PointTimes& times : point.groups)
      series_for(trend_.series, point, times).rows.push_back({&point, &times});
  }

  [[nodiscard]] bool is_accepted(const PointRemark& remark) const {
    return options_.unlike && remark.code == coded("unlike-recordings").code;
  }

  void add_doubt(std::string doubt) {
    constexpr std::size_t kMostListed = 5;
    if (trend_.doubts.size() < kMostListed && std::ranges::count(trend_.doubts, doubt) == 0)
      trend_.doubts.push_back(std::move(doubt));
  }

  /// Applies the point's remarks to the gate, which they can refuse, fail or leave undecided. Call it only
  /// for a point that a total change is computed from.
  void weigh_remarks(const TrendPoint& point) {
    for (const PointRemark& remark : point.remarks) {
      const GateEffect effect = is_accepted(remark) ? GateEffect::kNone : effect_of(remark);
      const std::string message = point.label + ": " + remark.message;
      if (effect == GateEffect::kUnusable && options_.threshold) fail("a gate cannot use this: {}", message);
      if (effect == GateEffect::kFailed && &point == &points_.back()) {
        trend_.failed_run = message;
      } else if (effect != GateEffect::kNone) {
        add_doubt(message);
      }
    }
  }

  /// Says how two recordings that were not made together differ. Returns whether their times are comparable.
  bool compare_conditions(const TrendPoint& earlier, const TrendPoint& later, bool is_in_total) {
    using In = WorkloadDifference::In;
    bool are_comparable = true;
    for (const WorkloadDifference& difference : differences_between(earlier.workload, later.workload)) {
      if (trend_.axis &&
          difference.in == (trend_.axis == SweepValue::Axis::kThreads ? In::kThreads : In::kSize))
        continue;
      const std::string message =
          fmt::format("{} and {} differ in {}", earlier.label, later.label, difference.description);
      if (options_.unlike || difference.in == In::kVersion) {
        trend_.diagnostics.add(coded("other-conditions"), message);
        continue;
      }
      are_comparable = false;
      trend_.diagnostics.add(coded("unlike-recordings"), message);
      if (is_in_total && options_.threshold && difference.makes_incomparable())
        fail("a gate cannot use this: {}; start after it with --since, or pass --unlike to measure that [{}]",
             message, coded("unlike-recordings").code);
      if (is_in_total) add_doubt(message + "; record each build as a pair with the one before");
    }
    return are_comparable;
  }

  /// If a commit was skipped, its change is in no pair. Exporting again can change a program's digest, but
  /// not its size or its MACs.
  void doubt_other_base(const TrendRow& row) {
    if (row.previous == nullptr) return;
    const auto differ = [](std::optional<std::uint64_t> one, std::optional<std::uint64_t> other) {
      return one && other && one != other;
    };
    const bool in_size = differ(row.point->base_file_bytes, row.previous->point->file_bytes);
    if (!in_size && !differ(row.times->pair->base_macs, row.previous->times->macs)) return;
    const std::string message = fmt::format(
        "the base of {} is not the build of {}: their {} differ. The total misses the change between the "
        "two; "
        "record them as a pair, or start at {} with --since",
        row.point->label, row.previous->point->label, in_size ? "sizes" : "MACs", row.point->label);
    trend_.diagnostics.add(coded("unlike-recordings"), message);
    add_doubt(message);
  }

  Chain follow_pair(TrendRow& row, const Chain& chain) {
    weigh_remarks(*row.point);
    doubt_other_base(row);
    const PairChange& pair = *row.times->pair;
    if (row.point->is_unchanged) {
      row.change = 0;
      return chain;
    }
    const double change =
        options_.exact && pair.base_time > 0 ? row.times->time / pair.base_time - 1 : pair.change;
    const std::optional<double> error = options_.exact ? 0 : pair.standard_error;
    row.change = change;
    row.is_step = error && std::abs(change) >= kSmallestStep &&
                  ChangeEstimate{1, 1 + change, *error, pair.degrees_of_freedom}.p_value() <= kStepLevel;
    return chain.with(std::log(std::max(1 + change, 1e-12)),
                      error ? std::optional(*error * *error) : std::nullopt, pair.degrees_of_freedom,
                      pair.processes);
  }

  /// Adds a stretch of single recordings to the chain. `rows[0]` is the point that they are measured from,
  /// and `chain` is its total.
  Chain follow_stretch(std::span<TrendRow> rows, const Chain& chain) {
    const std::vector<Level> levels =
        mapped(rows, [&](const TrendRow& row) { return level_of(*row.times, options_.exact); });
    LevelNoise noise = noise_of(levels);
    // Assume no noise between points for exact runs, or in a sweep, whose points are meant to differ.
    if (trend_.axis || options_.exact) noise.between_points = 0;
    std::vector<bool> is_comparable(rows.size());
    Chain total = chain;
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const Level& first = levels.front();
      const Level& level = levels[i];
      is_comparable[i] = compare_conditions(*rows[i - 1].point, *rows[i].point, false);
      rows[i].change = std::expm1(level.value - levels[i - 1].value);
      const std::optional<double> variance =
          first.variance && level.variance
              ? std::optional(*first.variance + *level.variance + 2 * noise.between_points)
              : std::nullopt;
      total = chain.with(level.value - first.value, variance,
                         2 * std::min(first.degrees_of_freedom, level.degrees_of_freedom),
                         std::min(rows.front().times->processes.size(), rows[i].times->processes.size()));
      total.set_total_of(rows[i]);
    }
    mark_steps(rows, find_change_points(levels, noise), is_comparable);
    compare_conditions(*rows.front().point, *rows.back().point, true);
    weigh_remarks(*rows.front().point);
    weigh_remarks(*rows.back().point);
    return total;
  }

  void follow(TrendSeries& series) {
    const std::span<TrendRow> rows = series.rows;
    for (std::size_t i = 1; i < rows.size(); ++i) rows[i].previous = &rows[i - 1];
    Chain chain;
    for (std::size_t start = 0; start < rows.size();) {
      if (rows[start].times->pair) chain = follow_pair(rows[start], chain);
      chain.set_total_of(rows[start]);
      std::size_t end = start + 1;
      while (end < rows.size() && !rows[end].times->pair) ++end;
      if (end > start + 1) chain = follow_stretch(rows.subspan(start, end - start), chain);
      start = end;
    }
    for (TrendRow& row : rows) {
      if (row.is_step) name_layer_of_step(row);
    }
    doubt_gaps(series);
    judge_drift(series, options_);
  }

  /// Leaves the gate undecided if the series lacks the first point, the last, or the one before a pair, since
  /// a change there is missing from the total. A gap between two single recordings does no harm.
  void doubt_gaps(const TrendSeries& series) {
    const auto doubt_missing = [&](const TrendPoint& point) {
      const std::string message =
          fmt::format("{} did not run {}, so its total change is not of the whole trend", point.label,
                      title_of(series.method, series.phase));
      trend_.diagnostics.add(coded("unpaired-method"), message);
      add_doubt(message);
    };
    if (series.rows.front().point != &points_.front()) doubt_missing(points_.front());
    if (series.rows.back().point != &points_.back()) doubt_missing(points_.back());
    for (const TrendRow& row : series.rows) {
      if (row.previous != nullptr && row.times->pair && row.previous->point + 1 != row.point)
        doubt_missing(*(row.point - 1));
    }
  }

  const std::vector<TrendPoint>& points_;
  const TrendOptions& options_;
  Trend trend_;
};

}  // namespace

double TrendSeries::start_time() const {
  const PointTimes& first = *rows.front().times;
  return first.pair ? first.pair->base_time : first.time;
}

Outcome Trend::outcome() const {
  if (failed_run || std::ranges::count(series, Verdict::kSlower, &TrendSeries::verdict) > 0)
    return Outcome::kFailed;
  return doubts.empty() && std::ranges::count(series, Verdict::kInconclusive, &TrendSeries::verdict) == 0
             ? Outcome::kPassed
             : Outcome::kUndecided;
}

Trend follow_trend(const std::vector<TrendPoint>& points, const TrendOptions& options) {
  return TrendBuilder(points, options).build();
}

}  // namespace etinspect
