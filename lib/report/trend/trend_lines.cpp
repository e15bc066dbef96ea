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

/// The operators, or else the layers, that take at least a twentieth of the last point's time.
std::vector<PartTrend> large_parts(const TrendSeries& series) {
  constexpr double kLeastShare = 0.05;
  const TrendPoint& last = *series.rows.back().point;
  std::vector<PartTrend> parts =
      follow_parts(series, {last.named_by == "events" ? Breakdown::kWork : Breakdown::kOp});
  const double total = sum_of(parts, [](const PartTrend& part) { return part.last.value_or(0); });
  std::erase_if(parts,
                [&](const PartTrend& part) { return !part.ratio() || *part.last < kLeastShare * total; });
  std::ranges::stable_sort(parts, std::greater(), &PartTrend::last);
  return parts;
}

std::vector<Line> size_lines(const TrendSeries& series) {
  const TrendRow& first = series.rows.front();
  const TrendRow& last = series.rows.back();
  const std::optional<double> overall = exponent_between(first, last, last.total.changed);
  if (!overall) return {};
  std::vector<Line> facts = {{{"time grows as size"}, {fmt::format("^{:.2f}", *overall), Style::kBold}}};
  // Fixed costs flatten the start of a sweep, so its end says more about larger sizes.
  if (const auto at_end = exponent_between(*last.previous, last, 1 + *last.change);
      at_end && last.previous != &first)
    facts.push_back({{fmt::format("^{:.2f} from {} to {}", *at_end, last.previous->point->sweep->value,
                                  last.point->sweep->value)}});
  const std::vector<PartTrend> parts = large_parts(series);
  if (parts.size() > 1) {
    const PartTrend& steepest = *std::ranges::max_element(parts, {}, &PartTrend::ratio);
    if (const auto exponent = exponent_between(first, last, steepest.ratio()))
      facts.push_back({{fmt::format("steepest: {} ^{:.2f}", short_layer(steepest.key), *exponent)}});
  }
  return {fact_line("size", facts)};
}

std::vector<Line> thread_lines(const TrendSeries& series) {
  const TrendRow& first = series.rows.front();
  const TrendRow& last = series.rows.back();
  const TrendRow& best =
      *std::ranges::min_element(series.rows, {}, [](const TrendRow& row) { return row.total.changed; });
  std::vector<Line> facts = {
      {{fmt::format("{:.2f}×", 1 / last.total.changed), Style::kBold},
       {fmt::format(" the speed with {} as with {}", last.point->sweep->value, first.point->sweep->value)}}};
  if (&best != &last) facts.push_back({{fmt::format("fastest with {}", best.point->sweep->value)}});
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

std::string interval_text(const TrendRow& row) {
  if (!row.interval || row.interval->low == row.interval->high) return "";
  return fmt::format("{} to {}", signed_percent(row.interval->low), signed_percent(row.interval->high));
}

Line drift_line(const TrendSeries& series, const TrendOptions& asked) {
  const TrendRow& last = series.rows.back();
  std::vector<Line> facts;
  if (asked.threshold) {
    const Style style = series.verdict == Verdict::kSlower         ? Style::kBad
                        : series.verdict == Verdict::kInconclusive ? Style::kCaution
                                                                   : Style::kGood;
    facts.push_back({{std::string(name_of(series.verdict)), style}});
  }
  const std::string interval = interval_text(last);
  facts.push_back(
      {{signed_percent(last.total.change()), Style::kBold},
       {" over " + counted(series.rows.size(), "point") + (interval.empty() ? "" : " (" + interval + ")")}});
  const auto steps = static_cast<std::size_t>(std::ranges::count_if(series.rows, &TrendRow::is_step));
  facts.push_back({{steps == 0 ? "no step" : counted(steps, "step")}});
  return fact_line(title_of(series.method, series.phase), facts);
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
    Text& text =
        plot.emplace_back(Text{"", step == shown.end() ? Style::kAccent : style_of_change(*step->change)});
    for (std::size_t i = 0; i < bar_width; ++i)
      text.text +=
          kBars.at(static_cast<std::size_t>(std::lround(height * static_cast<double>(kBars.size() - 1))));
  }
  return fact_line(
      "by point",
      {plot, {{fmt::format("{} to {}", signed_percent(low), signed_percent(high)), Style::kDim}}});
}

std::vector<Line> sweep_lines(const Trend& trend, const TrendSeries& series) {
  if (!trend.axis || series.rows.size() < 2) return {};
  return trend.axis == SweepValue::Axis::kSize ? size_lines(series) : thread_lines(series);
}

}  // namespace etinspect
