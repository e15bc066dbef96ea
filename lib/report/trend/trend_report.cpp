#include "report/trend/trend_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.h"
#include "report/fields.h"
#include "report/program/program_fields.h"
#include "report/time/recording_fields.h"
#include "report/trend/trend_lines.h"

namespace etinspect {
namespace {

std::optional<std::vector<double>> interval_bounds(const TrendRow& row) {
  if (!row.interval) return std::nullopt;
  return std::vector{row.interval->low, row.interval->high};
}

std::optional<Amount> bytes_if_known(std::optional<std::uint64_t> bytes) {
  return bytes ? std::optional(bytes_amount(*bytes)) : std::nullopt;
}

struct PointItem {
  const TrendSeries* series = nullptr;
  const TrendRow* row = nullptr;
  Scale scale;

  [[nodiscard]] const Conditions& conditions() const { return row->point->workload.conditions; }

  static void declare(Fields<PointItem>& fields) {
    fields.add("label", [](auto& item) { return item.row->point->label; })
        .searched()
        .include(label_fields<&PointItem::series>)
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("time", "The median latency, on the point's own machine; of a prefill, for a whole prompt",
             [](auto& item) { return amount(item.row->times->time, item.scale); })
        .add("change", "Against the point before; for a pair, against its own base",
             [](auto& item) { return Change{item.row->change.value_or(kNan)}; })
        .add("total_change", "Against the start", [](auto& item) { return Change{item.row->total.change()}; })
        .add("interval", "The 95% interval of total_change; null with too few processes",
             [](auto& item) { return interval_bounds(*item.row); })
        .add("step", "Whether the change stands out from the noise and is at least 1%",
             [](auto& item) { return item.row->is_step; })
        .add("layer", "At a step, the key of the diff's row that moved most",
             [](auto& item) { return item.row->layer; })
        .searched()
        .add("threads", [](auto& item) { return item.conditions().threads; })
        .add("shapes", kShapesDoc, [](auto& item) { return shapes_value(item.row->times->shapes); })
        .add("swept", "In a sweep, the point's size or threads",
             [](auto& item) {
               return item.row->point->sweep ? std::optional(item.row->point->sweep->value) : std::nullopt;
             })
        .add("file_bytes", "Of the program",
             [](auto& item) { return bytes_if_known(item.row->point->file_bytes); })
        .add("heap_bytes", "As the recorder measured it",
             [](auto& item) { return bytes_if_known(item.row->point->heap_bytes); })
        .add("macs", "Of an inference; a bound where a dynamic size is not known",
             [](auto& item) { return item.row->times->macs; })
        .add("pair", "Whether it was recorded with a base of its own",
             [](auto& item) { return item.row->times->pair.has_value(); })
        .add("processes", [](auto& item) { return item.row->times->processes.size(); })
        .add("machine", [](auto& item) { return item.conditions().machine; })
        .add("executorch", [](auto& item) { return item.conditions().executorch; })
        .add("moved_layer", "Among single recordings, a layer that moved against the others, step or not",
             [](auto& item) {
               return item.row->layer_step ? std::optional(item.row->layer_step->key) : std::nullopt;
             })
        .add("moved_by", "Its change as a fraction of the whole time, with the machine's speed divided out",
             [](auto& item) { return Change{item.row->layer_step ? item.row->layer_step->change : kNan}; });
  }
};

struct PartItem {
  PartTrend part;
  Scale scale;
  double last_total = 0;
  const TrendSeries* series = part.series;

  static void declare(Fields<PartItem>& fields) {
    fields.include(label_fields<&PartItem::series>)
        .add("key", [](auto& item) { return item.part.key; })
        .searched()
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("first", "At the start; null if a history left it out as too small",
             [](auto& item) { return amount(item.part.first, item.scale); })
        .add("last", "At the end, as on the first point's machine",
             [](auto& item) { return amount(item.part.last, item.scale); })
        .add("delta",
             [](auto& item) {
               return Delta{item.scale(item.part.delta()), item.scale.unit};
             })
        .add("total_change", [](auto& item) { return Change{item.part.ratio().value_or(kNan) - 1}; })
        .add("share", "Of the time at the end",
             [](auto& item) { return Share{item.part.last.value_or(kNan) / item.last_total}; })
        .add("exponent", "In a sweep, the power of the size or the threads that its time follows",
             [](auto& item) {
               return exponent_between(item.series->rows.front(), item.series->rows.back(),
                                       item.part.ratio());
             });
  }
};

struct DriftItem {
  const TrendSeries* series = nullptr;

  [[nodiscard]] const TrendRow& last() const { return series->rows.back(); }

  static void declare(Fields<DriftItem>& fields) {
    fields.include(label_fields<&DriftItem::series>)
        .add("points", [](auto& item) { return item.series->rows.size(); })
        .add("total_change", "Of the last point",
             [](auto& item) { return Change{item.last().total.change()}; })
        .add("interval", [](auto& item) { return interval_bounds(item.last()); })
        .add("verdict", "slower, faster, same or inconclusive; without --fail-above, at 5%",
             [](auto& item) { return item.series->verdict; })
        .add("reason", "Why it is inconclusive",
             [](auto& item) { return unless_empty(item.series->obstacle); })
        .add("exponent", "In a sweep, the power of the size or the threads that the time follows",
             [](auto& item) {
               return exponent_between(item.series->rows.front(), item.last(), item.last().total.changed);
             });
  }
};

struct TrendHead {
  const Trend* trend = nullptr;
  const TrendOptions* asked = nullptr;
  Scale scale;

  static void declare(Fields<TrendHead>& fields) {
    fields.add("unit", [](auto& head) { return head.scale.unit; })
        .add("threshold", [](auto& head) { return head.asked->threshold; })
        .add("pass", "Null without a gate, or if it could not decide",
             [](auto& head) {
               return head.asked->threshold ? has_passed(head.trend->outcome()) : std::nullopt;
             })
        .add("sweep", "size or threads, if the points are a sweep",
             [](auto& head) {
               return head.trend->axis ? std::optional(name_of(*head.trend->axis)) : std::nullopt;
             })
        .add("totals", "One for each method and phase",
             [](auto& head) { return items_of<DriftItem>(head.trend->series); })
        .add("doubts", "What the total changes miss; with any, a gate does not pass",
             [](auto& head) { return head.trend->doubts; });
  }
};

/// In the order of the points.
std::vector<PointItem> point_items(std::span<const TrendSeries> all, const Scale& scale) {
  std::vector<PointItem> items;
  for (const TrendSeries& series : all) {
    for (const TrendRow& row : series.rows) items.push_back({&series, &row, scale});
  }
  std::ranges::stable_sort(items, {}, [](const PointItem& item) { return item.row->point; });
  return items;
}

std::vector<PartItem> part_items(std::span<const TrendSeries> all, const PartOptions& parts,
                                 const Scale& scale) {
  std::vector<PartItem> items;
  for (const TrendSeries& series : all) {
    std::vector<PartTrend> followed = follow_parts(series, parts);
    const double total = sum_of(followed, [](const PartTrend& part) { return part.last.value_or(0); });
    for (PartTrend& part : followed) items.push_back({std::move(part), scale, total});
  }
  return items;
}

/// Whether `figure` differs between the points. If it does not, its column is left out.
template <typename Figure>
bool varies_along(const TrendSeries& series, Figure figure) {
  return std::ranges::any_of(series.rows,
                             [&](const TrendRow& row) { return figure(row) != figure(series.rows.front()); });
}

/// The measured heap differs by a few bytes from one recording to the next.
bool does_heap_vary(const TrendSeries& series) {
  constexpr double kLeastChange = 0.01;
  const auto heap = [](const TrendRow& row) {
    return static_cast<double>(row.point->heap_bytes.value_or(0));
  };
  const auto [least, most] = std::ranges::minmax(mapped(series.rows, heap));
  return most > least * (1 + kLeastChange);
}

Text step_cell(const TrendRow& row) {
  if (row.layer) return {short_layer(*row.layer) + (row.is_spread_out ? " and others" : "")};
  if (row.layer_step)
    return {fmt::format("{} ({})", short_layer(row.layer_step->key), signed_percent(row.layer_step->change)),
            Style::kCaution};
  return {row.is_step ? "(unknown)" : "", Style::kDim};
}

Table points_table(const TrendSeries& series, const Scale& scale, bool shows_all) {
  constexpr std::size_t kMostShown = 30;
  constexpr std::size_t kLatestShown = 10;
  std::vector<PointItem> items = point_items({&series, 1}, scale);
  if (!shows_all && items.size() > kMostShown)
    std::erase_if(items, [&](const PointItem& item) {
      return !item.row->is_step && !item.row->layer_step && item.row->previous != nullptr &&
             item.row < &series.rows[series.rows.size() - kLatestShown];
    });
  const std::size_t hidden = series.rows.size() - items.size();
  TableOf table(std::move(items));
  table.show("label", {.fit = Fit::kCutEnd, .readable_width = 12});
  table.show("time", {.expendable = 1});
  table.show("change");
  table.restyle([](const PointItem& item) {
    const TrendRow& row = *item.row;
    if (!row.change) return Text{};
    return Text{signed_percent(*row.change), !row.is_step      ? Style::kDim
                                             : *row.change > 0 ? Style::kBad
                                                               : Style::kGood};
  });
  table.show("total_change", {"total"});
  table.restyle([](const PointItem& item) { return Text{total_change_text(item.row->total.change())}; });
  table.compose(aside(5, {}, "95% interval"),
                [](const PointItem& item) { return Text{interval_text(*item.row)}; });
  if (varies_along(series, [](const TrendRow& row) { return row.times->shapes; }))
    table.show("shapes", aside(2));
  if (varies_along(series, [](const TrendRow& row) { return row.point->file_bytes; }))
    table.show("file_bytes", {"size", 3});
  if (does_heap_vary(series)) table.show("heap_bytes", {"heap", 4});
  if (varies_along(series, [](const TrendRow& row) { return row.times->macs; })) {
    table.show("macs", {"MACs", 4});
    table.restyle([](const PointItem& item) {
      const std::optional<std::uint64_t> macs = item.row->times->macs;
      return known_macs_cell({.macs = macs}, macs.value_or(0));
    });
  }
  table.show("layer", {.heading = "step in", .fit = Fit::kCutStart, .readable_width = 28});
  table.restyle([](const PointItem& item) { return step_cell(*item.row); });
  table.footnote(
      [](const PointItem& item) { return item.row->layer_step && !item.row->layer; },
      "A layer with a percentage moved by that much of the whole time, and the machine's drift hid it.");
  if (hidden > 0)
    table.footnote([](auto&) { return true; },
                   counted(hidden, "earlier point") + " without a step are not shown; --top 0 shows all.");
  return table;
}

Table parts_table(const TrendSeries& series, const PartOptions& parts, const Scale& scale) {
  constexpr std::size_t kShown = 15;
  TableOf table(part_items({&series, 1}, parts, scale), kShown);
  table.show("delta", {.summed = true});
  table.show("total_change", {"change"});
  table.show("first", {.expendable = 2});
  table.show("last", {.expendable = 1});
  table.show("share", {.expendable = 3});
  table.show("exponent");
  table.restyle([](const PartItem& item) {
    const auto exponent =
        exponent_between(item.series->rows.front(), item.series->rows.back(), item.part.ratio());
    return Text{exponent ? fmt::format("{:.2f}", *exponent) : ""};
  });
  table.show("key", {.heading = std::string(name_of(parts.by)), .fit = Fit::kCutStart, .readable_width = 36});
  table.restyle([](const PartItem& item) { return Text{short_layer(item.part.key)}; });
  return table;
}

std::vector<Section> trend_sections(const TrendHead& head, const std::optional<PartOptions>& parts,
                                    const ReportOptions& options) {
  const Trend& trend = *head.trend;
  std::vector<Section> sections;
  for (const TrendSeries& series : trend.series) {
    Section& section = sections.emplace_back();
    section.lead = {drift_line(series, *head.asked)};
    if (series.rows.size() > 1) section.lead.push_back(trend_plot(series));
    append(section.lead, sweep_lines(trend, series));
    if (head.asked->threshold && !series.obstacle.empty())
      section.lead.push_back(fact_line("doubt", {caution(series.obstacle)}));
    section.table = parts ? parts_table(series, *parts, head.scale)
                          : points_table(series, head.scale, options.top || options.flat);
  }
  std::vector<Line> closing = note_lines(trend.diagnostics);
  if (trend.failed_run) closing.push_back({{*trend.failed_run + ".", Style::kBad}});
  if (head.asked->threshold) {
    for (const std::string& doubt : trend.doubts) closing.push_back(fact_line("doubt", {caution(doubt)}));
  }
  append((sections.empty() ? sections.emplace_back() : sections.back()).notes, closing);
  return sections;
}

std::vector<TestCase> trend_tests(const Trend& trend) {
  std::vector<TestCase> tests;
  for (const TrendSeries& series : trend.series) {
    TestCase& test = tests.emplace_back();
    test.name = "drift of " + title_of(series.method, series.phase);
    test.result = series.verdict == Verdict::kSlower         ? Outcome::kFailed
                  : series.verdict == Verdict::kInconclusive ? Outcome::kUndecided
                                                             : Outcome::kPassed;
    test.message = signed_percent(series.rows.back().total.change()) + " since the start";
    if (!series.obstacle.empty()) test.message += "; " + series.obstacle;
  }
  for (const std::string& doubt : trend.doubts)
    tests.push_back({"everything is measured", Outcome::kUndecided, doubt});
  add_failed_run(trend.failed_run, tests);
  return tests;
}

/// The few parts that are largest or moved most, and the rest as one, each with its time at every point.
Json stacked_parts(const TrendSeries& series, const PartOptions& parts, const Scale& scale) {
  constexpr std::size_t kStacked = 9;
  constexpr double kWeightOfChange = 5;
  std::vector<PartTrend> ranked = follow_parts(series, parts);
  std::ranges::stable_sort(ranked, std::greater(), [](const PartTrend& part) {
    return part.last.value_or(0) + kWeightOfChange * std::abs(part.delta());
  });
  ranked.resize(std::min(ranked.size(), kStacked));
  std::vector<std::vector<double>> times(ranked.size() + 1);
  follow_parts(series, parts, [&](const PartTimes& now) {
    double rest = sum_of(now, &PartTimes::value_type::second);
    for (std::size_t i = 0; i < ranked.size(); ++i) {
      const auto found = now.find(ranked[i].key);
      const double time = found == now.end() ? 0 : found->second;
      times[i].push_back(scale(time));
      rest -= time;
    }
    times.back().push_back(scale(std::max(rest, 0.0)));
  });
  Json stack = Json::array();
  if (std::ranges::max(times.back()) <= 1e-9 * std::ranges::max(times.front())) times.pop_back();
  for (std::size_t i = 0; i < times.size(); ++i)
    stack.push_back(Json{{"key", i < ranked.size() ? ranked[i].key : "(the rest)"}, {"times", times[i]}});
  return stack;
}

void add_trend_page(Json& page, const TrendHead& head, const PartOptions& parts) {
  for (std::size_t i = 0; i < head.trend->series.size(); ++i) {
    const TrendSeries& series = head.trend->series[i];
    Json& total = page["totals"][i];
    total["rows"] = field_type::json_of(point_items({&series, 1}, head.scale), {});
    total["stack"] = stacked_parts(series, parts, head.scale);
    total["lines"] = plain_lines(sweep_lines(*head.trend, series));
  }
}

}  // namespace

Report trend_report(const Trend& trend, const TrendOptions& asked, const std::optional<PartOptions>& parts,
                    const ReportOptions& options) {
  const Timebase timebase{trend.unit};
  const TrendHead head{&trend, &asked, scale_of(timebase, timebase.output_unit(options.unit))};
  Report report{.command = "trend"};
  report.diagnostics = trend.diagnostics;

  report.head = std::vector{head};
  report.rows = [head, parts]() -> Sheet {
    if (parts) return part_items(head.trend->series, *parts, head.scale);
    return point_items(head.trend->series, head.scale);
  };
  report.sections = [head, parts, options] { return trend_sections(head, parts, options); };
  report.page = [head, parts](Json& page) { add_trend_page(page, head, parts.value_or(PartOptions())); };
  report.tests = trend_tests(trend);
  report.title = trend_title(trend, asked);
  return report;
}

ReportSchema trend_schema() { return report_schema<TrendHead, PointItem>("trend", "trend"); }
ReportSchema trend_parts_schema() { return report_schema<TrendHead, PartItem>("trend-by-part", "trend"); }

}  // namespace etinspect
