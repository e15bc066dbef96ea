#include "report/runs_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "profile/latency.h"
#include "profile/statistics.h"
#include "report/fields.h"

namespace etinspect {
namespace {

Rows run_rows(const Overview& overview) {
  const Profile& profile = overview.profile();
  std::map<const Run*, bool> outliers;
  for (const Group& group : overview.groups()) {
    const std::vector<bool> flags = find_outliers(group.latencies);
    for (std::size_t i = 0; i < flags.size(); ++i) outliers[group.runs[i].run] = flags[i];
  }
  Rows rows;
  for (const SelectedRun& run : profile.runs) {
    const Block& block = profile.blocks[run.block];
    if (!is_inference(block.kind)) continue;
    const std::optional<double> ticks = profile.duration(run);
    rows.push_back(Fields(10)
                       .add("dump", run.run->dump)
                       .add("file", profile.timings->dumps[run.run->dump].name)
                       .add("run", run.number)
                       .add("block", run.block)
                       .labels(block)
                       .unit(overview.scale().unit)
                       .number("latency", ticks ? std::optional(overview.scale()(*ticks)) : std::nullopt)
                       .add("outlier", outliers[run.run])
                       .add("complete", ticks.has_value())
                       .done());
  }
  return rows;
}

/// Each character is the slowest of its stretch of runs. Outliers are full height, and do not set the scale.
Line sparkline(const Group& group) {
  constexpr std::array<std::string_view, 8> kHeights = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t kWidest = 60;
  const std::vector<double>& times = group.latencies;
  const std::vector<bool> outliers = find_outliers(times);
  const double low = std::min(percentile(times, 0), 0.9 * median(times));
  double high = 1.1 * median(times);
  for (std::size_t i = 0; i < times.size(); ++i) high = outliers[i] ? high : std::max(high, times[i]);
  const std::size_t width = std::min(kWidest, times.size());
  Line spark;
  for (std::size_t i = 0; i < width; ++i) {
    const double slowest = *std::max_element(times.data() + i * times.size() / width,
                                             times.data() + (i + 1) * times.size() / width);
    const double height = high > low ? std::min((slowest - low) / (high - low), 1.0) : 0;
    const std::size_t level =
        slowest > high ? kHeights.size() - 1 : static_cast<std::size_t>(height * (kHeights.size() - 2));
    spark.push_back({std::string(kHeights.at(level)), slowest > high ? Style::kCaution : Style::kAccent});
  }
  return fact_line("by run", {spark});
}

std::optional<Line> phase_advice(const Overview& overview, const Group& group) {
  const std::optional<TwoLevels> levels = find_two_levels(group);
  if (!levels) return std::nullopt;
  const bool is_alone = overview.groups().size() == 1;
  const std::string seen = fmt::format("{} has two levels, about {} and {}.",
                                       is_alone ? "Latency" : "The latency of " + group.title(),
                                       overview.time(levels->slow), overview.time(levels->fast));
  // Slices count the other methods' inferences too, so none can be suggested for this one alone.
  if (!is_alone)
    return caution(seen + " --warmup skips a cold start; --phase NAME=SLICE reports phases apart.");
  if (!levels->leading_slow_runs)
    return caution(
        seen +
        " If these are different methods or phases, --method or --phase NAME=SLICE reports them apart.");
  return caution(
      fmt::format("{0} If they are prefill and decode, add --phase prefill=:{1} --phase decode={1}: and if "
                  "it is only a cold start, --warmup {1}.",
                  seen, *levels->leading_slow_runs));
}

std::vector<Section> run_sections(const Overview& overview) {
  constexpr std::size_t kShown = 30;
  Section section{{}, {{}, run_rows(overview), kShown}};
  for (const Group& group : overview.groups()) {
    section.lead.push_back(overview.latency_line(group));
    if (group.runs.size() > 1) section.lead.push_back(sparkline(group));
    if (const auto advice = phase_advice(overview, group)) section.notes.push_back(*advice);
  }
  Table& table = section.table;
  if (overview.profile().timings->dumps.size() > 1)
    table.columns.push_back(field_column("dump", "file", Fit::kCutStart));
  table.columns.push_back(number_column("run", "run"));
  if (overview.groups().size() > 1) {
    table.columns.push_back(field_column("method", "method", Fit::kCutEnd));
    table.columns.push_back(field_column("phase", "phase", Fit::kCutEnd));
  }
  table.columns.push_back(overview.figures().column("latency", "latency"));
  table.columns.push_back(bar_column(table.rows, "latency", 1));
  table.columns.push_back({"", Fit::kWhole, [](const Json& row) -> Text {
                             if (member(row, "complete") == false) return {"incomplete", Style::kBad};
                             return {member(row, "outlier") == true ? "outlier" : "", Style::kCaution};
                           }});
  const auto outliers =
      std::ranges::count_if(table.rows, [](const Json& row) { return member(row, "outlier") == true; });
  if (outliers > 0) {
    section.notes.push_back(
        note(counted(outliers, "outlier") +
             ", beyond 3 interquartile ranges from the quartiles; every figure includes them."));
  }
  if (table.rows.empty()) return {overview.closing()};
  return {section};
}

}  // namespace

Report runs_report(const Overview& overview) {
  return {
      .command = "runs",
      .warnings = overview.profile().warnings,
      .head = [&overview] { return overview.head(); },
      .rows = [&overview] { return run_rows(overview); },
      .fields_when_empty = {"dump", "file", "run", "block", "method", "phase", "unit", "latency", "outlier",
                            "complete"},
      .sections = [&overview] { return run_sections(overview); },
  };
}

}  // namespace etinspect
