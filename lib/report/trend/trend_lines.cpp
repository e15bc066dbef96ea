#include "report/trend/trend_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/text.h"
#include "gate/trend/part_trends.h"
#include "link/profile.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

Style style_of_change(double change) { return change > 0 ? Style::kBad : Style::kGood; }

std::string threshold_text(const TrendOptions& asked) { return fmt::format("{:g}%", *asked.threshold * 100); }

/// Without an ETRecord or a program there are no operators, and the layers stand in for them.
PartOptions operators_of(const TrendSeries& series) {
  return {series.rows.back().point->named_by == "events" ? Breakdown::kWork : Breakdown::kOp};
}

bool is_within_noise(const TrendRow& row) {
  return row.interval && row.interval->low < 0 && row.interval->high > 0;
}

/// The operators that take at least a twentieth of the last point's time.
std::vector<PartTrend> large_parts(const TrendSeries& series) {
  constexpr double kLeastShare = 0.05;
  std::vector<PartTrend> parts = follow_parts(series, operators_of(series));
  const double total = sum_of(parts, [](const PartTrend& part) { return part.last.value_or(0); });
  std::erase_if(parts, [&](const PartTrend& part) { return !(part.last >= kLeastShare * total); });
  std::ranges::stable_sort(parts, std::greater(), &PartTrend::last);
  return parts;
}

/// The large operator that grew most between the last two sizes. At the first, it may be too short to time.
std::optional<Line> steepest_operator(const TrendSeries& series) {
  const TrendRow& last = series.rows.back();
  const std::vector<PartTrend> large = large_parts(series);
  std::vector<PartTime> parts = parts_against_previous(last, operators_of(series));
  std::erase_if(parts, [&](const PartTime& part) {
    return part.base <= 0 || std::ranges::count(large, part.key, &PartTrend::key) == 0;
  });
  if (parts.size() < 2) return std::nullopt;
  const auto ratio = [](const PartTime& part) { return part.time / part.base; };
  const PartTime& steepest = *std::ranges::max_element(parts, {}, ratio);
  const std::optional<double> exponent = exponent_between(*last.previous, last, ratio(steepest));
  if (!exponent) return std::nullopt;
  return Line{{fmt::format("steepest there: {} ^{:.2f}", short_layer(steepest.key), *exponent)}};
}

std::vector<Line> size_lines(const TrendSeries& series) {
  const TrendRow& first = series.rows.front();
  const TrendRow& last = series.rows.back();
  const std::optional<double> overall = exponent_between(first, last, last.total.changed);
  if (!overall) return {};
  if (is_within_noise(last)) return {fact_line("growth", {{{"none stands out from the noise"}}})};
  std::vector<Line> facts = {{{"as size"}, {fmt::format("^{:.2f}", *overall), Style::kBold}}};
  // Fixed costs flatten the start of a sweep, so its end says more about larger sizes.
  const std::string last_span =
      fmt::format(" from {} to {}", last.previous->point->sweep->value, last.point->sweep->value);
  if (last.previous == &first) {
    facts.front().push_back({last_span});
  } else if (const auto at_end = exponent_between(*last.previous, last, 1 + *last.change)) {
    facts.push_back({{fmt::format("^{:.2f}{}", *at_end, last_span)}});
  }
  if (std::optional<Line> steepest = steepest_operator(series)) facts.push_back(std::move(*steepest));
  return {fact_line("growth", facts)};
}

std::vector<Line> thread_lines(const TrendSeries& series) {
  const TrendRow& first = series.rows.front();
  const TrendRow& last = series.rows.back();
  const TrendRow& best =
      *std::ranges::min_element(series.rows, {}, [](const TrendRow& row) { return row.total.changed; });
  std::vector<Line> facts = {
      {{fmt::format("{:.2f}×", 1 / last.total.changed), Style::kBold},
       {fmt::format(" the speed with {} as with {}", last.point->sweep->value, first.point->sweep->value)}}};
  if (is_within_noise(last)) facts.push_back(note("within the noise"));
  if (&best != &last && !is_within_noise(best) && (&best != &first || !is_within_noise(last)))
    facts.push_back({{fmt::format("fastest with {}", best.point->sweep->value)}});
  std::vector<Line> lines = {fact_line("threads", facts)};
  constexpr double kNoGain = 0.9;
  constexpr std::size_t kListed = 4;
  std::vector<std::string> serial;
  for (const PartTrend& part : large_parts(series)) {
    if (part.ratio() > kNoGain) serial.push_back(short_layer(part.key));
  }
  if (!serial.empty() && last.point->sweep->value > first.point->sweep->value)
    lines.push_back(fact_line("no gain", {{{first_few(serial, kListed)}}}));
  return lines;
}

}  // namespace

std::string short_layer(const std::string& key) {
  if (key.empty()) return "(root)";
  return join(mapped(split(key, ' '),
                     [](std::string_view word) {
                       return word.starts_with("aten.") ? short_op(word) : std::string(word);
                     }),
              " ");
}

std::string total_change_text(double change) {
  constexpr double kThreefold = 2;
  return change < kThreefold ? signed_percent(change) : fmt::format("{:.1f}×", 1 + change);
}

std::string interval_text(const TrendRow& row) {
  if (!row.interval || row.interval->low == row.interval->high) return "";
  return fmt::format("{} to {}", total_change_text(row.interval->low), total_change_text(row.interval->high));
}

Line drift_line(const TrendSeries& series, const TrendOptions& asked) {
  const TrendRow& last = series.rows.back();
  std::vector<Line> facts;
  if (asked.threshold) {
    const Style style = series.verdict == Verdict::kSlower         ? Style::kBad
                        : series.verdict == Verdict::kInconclusive ? Style::kCaution
                                                                   : Style::kGood;
    // "same" would be hard to believe beside a drift of 12%.
    facts.push_back({{series.verdict == Verdict::kSame ? "within " + threshold_text(asked)
                                                       : std::string(name_of(series.verdict)),
                      style}});
  }
  const std::string interval = interval_text(last);
  facts.push_back(
      {{total_change_text(last.total.change()), Style::kBold},
       {" over " + counted(series.rows.size(), "point") + (interval.empty() ? "" : " (" + interval + ")")}});
  const auto steps = static_cast<std::size_t>(std::ranges::count_if(series.rows, &TrendRow::is_step));
  facts.push_back({{steps == 0 ? "no step" : counted(steps, "step")}});
  if (asked.threshold && series.verdict != Verdict::kSame)
    facts.push_back({{"threshold " + threshold_text(asked)}});
  return fact_line(title_of(series.method, series.phase), facts);
}

std::string trend_title(const Trend& trend, const TrendOptions& asked) {
  if (!asked.threshold) return {};
  if (trend.failed_run) return "Performance trend: a run failed";
  if (trend.outcome() == Outcome::kPassed) return "Performance trend: within " + threshold_text(asked);
  const auto slower = std::ranges::find(trend.series, Verdict::kSlower, &TrendSeries::verdict);
  if (slower == trend.series.end()) return "Performance trend: undecided";
  return fmt::format("Performance trend: {} is {} slower than at the start",
                     title_of(slower->method, slower->phase), percent(slower->rows.back().total.change()));
}

Line trend_plot(const TrendSeries& series) {
  constexpr std::array<std::string_view, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t kWidest = 48;
  // Without a least range, the noise of a flat series would fill the height.
  constexpr double kLeastRange = 0.05;
  const std::span<const TrendRow> rows = series.rows;
  const std::vector<double> totals = mapped(rows, [](const TrendRow& row) { return row.total.change(); });
  const double low = std::min(std::ranges::min(totals), 0.0);
  const double high = std::max({std::ranges::max(totals), 0.0, low + kLeastRange});
  const std::size_t bars = std::min(kWidest, rows.size());
  const std::size_t bar_width = std::min<std::size_t>(kWidest / bars, 3);
  Line plot;
  for (std::size_t bar = 0; bar < bars; ++bar) {
    const std::size_t start = bar * rows.size() / bars;
    const std::span<const TrendRow> shown = rows.subspan(start, (bar + 1) * rows.size() / bars - start);
    const auto step = std::ranges::find_if(shown, &TrendRow::is_step);
    const double height = (shown.back().total.change() - low) / (high - low);
    const Style style = step == shown.end() ? Style::kAccent : style_of_change(*step->change);
    // Markdown cannot put two strong texts side by side.
    const bool is_strong = style != Style::kAccent;
    if (is_strong && !plot.empty() && plot.back().style != Style::kAccent && plot.back().style != style)
      plot.push_back({" "});
    if (plot.empty() || plot.back().style != style) plot.push_back({"", style});
    Text& text = plot.back();
    for (std::size_t i = 0; i < bar_width; ++i)
      text.text +=
          kBars.at(static_cast<std::size_t>(std::lround(height * static_cast<double>(kBars.size() - 1))));
  }
  return fact_line(
      "by point",
      {plot, {{fmt::format("{} to {}", signed_percent(low), total_change_text(high)), Style::kDim}}});
}

std::vector<Line> sweep_lines(const Trend& trend, const TrendSeries& series) {
  if (!trend.axis || series.rows.size() < 2) return {};
  return trend.axis == SweepValue::Axis::kSize ? size_lines(series) : thread_lines(series);
}

}  // namespace etinspect
