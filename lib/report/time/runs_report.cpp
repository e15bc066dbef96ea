#include "report/time/runs_report.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "link/runs/phases.h"
#include "report/time/caveats.h"
#include "report/time/headline.h"
#include "time/latency.h"
#include "time/tokens.h"

namespace etinspect {
namespace {

struct RunItem {
  const Overview* overview = nullptr;
  SelectedRun run;
  const Block* block = nullptr;
  std::optional<double> ticks;
  bool is_outlier = false;

  static void declare(Fields<RunItem>& fields) {
    fields.add("dump", [](auto& item) { return item.run.run->dump; })
        .add("file",
             [](auto& item) { return item.overview->profile.timings->dumps[item.run.run->dump].name; })
        .add("run", "Among its dump's inferences", [](auto& item) { return item.run.number; })
        .add("block", [](auto& item) { return item.run.block; })
        .include(label_fields<&RunItem::block>)
        .add("unit", [](auto& item) { return item.overview->scale.unit; })
        .add("latency", [](auto& item) { return amount(item.ticks, item.overview->scale); })
        .add<&RunItem::is_outlier>("outlier", "Beyond 3 interquartile ranges from the quartiles")
        .add("complete", [](auto& item) { return item.ticks.has_value(); })
        .add("tokens", "As a recording.json states them",
             [](auto& item) {
               return item.run.recorded != nullptr ? item.run.recorded->tokens : std::nullopt;
             })
        .add("shapes", "Of each input, as a recording.json states them", [](auto& item) {
          return shapes_value(item.run.recorded != nullptr ? item.run.recorded->shapes : std::nullopt);
        });
  }
};

std::vector<RunItem> run_items(const Overview& overview) {
  std::set<const Run*> outliers;
  for (const Group& group : overview.groups) {
    const std::vector<bool> flags = find_outliers(group.latency().ticks);
    for (std::size_t i = 0; i < flags.size(); ++i) {
      if (flags[i]) outliers.insert(group.runs[i].run);
    }
  }
  std::vector<RunItem> items;
  for (const SelectedRun& run : overview.profile.runs) {
    const Block& block = overview.profile.blocks[run.block];
    if (is_inference(block.kind))
      items.push_back({&overview, run, &block, overview.profile.duration(run), outliers.contains(run.run)});
  }
  return items;
}

/// A one-line chart of latency by run. With many runs, each character shows the slowest of several in a row.
/// Outliers are full height, and do not set the scale.
Line sparkline(const Group& group) {
  constexpr std::array<std::string_view, 8> kHeights = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t kWidest = 60;
  const std::vector<double>& times = group.latency().ticks;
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
  if (!levels || group.phase == kPrefill) return std::nullopt;
  if (pools_phases(overview.profile, group))
    return caution("The slow runs are prompts; --phase auto reports prefill and decode apart.");
  const bool is_alone = overview.groups.size() == 1;
  const std::string seen = fmt::format("{} has two levels, about {} and {}.",
                                       is_alone ? "Latency" : "The latency of " + group.title(),
                                       overview.time(levels->slow), overview.time(levels->fast));
  // The run numbers in `--phase NAME=SLICE` count every method's inferences, so with several groups no exact
  // slice is suggested.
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
  std::vector<RunItem> items = run_items(overview);
  if (items.empty()) return {closing_section(overview)};
  Section section;
  for (const Group& group : overview.groups) {
    section.lead.push_back(latency_line(overview, group));
    if (const auto inputs = inputs_line(overview.profile, group.runs)) section.lead.push_back(*inputs);
    if (group.runs.size() > 1) section.lead.push_back(sparkline(group));
    if (const auto advice = phase_advice(overview, group)) section.notes.push_back(*advice);
  }
  if (const auto outliers = std::ranges::count_if(items, &RunItem::is_outlier); outliers > 0)
    section.notes.push_back(
        note(counted(outliers, "outlier") +
             ", beyond 3 interquartile ranges from the quartiles; every figure includes them."));
  TableOf table(std::move(items), kShown);
  if (overview.profile.timings->dumps.size() > 1) table.show("file", {"dump", 0, Fit::kCutStart});
  table.show("run");
  if (overview.groups.size() > 1) {
    table.show("method");
    table.show("phase");
  }
  table.show("latency");
  table.bar(1, [](auto& item) { return item.ticks.value_or(kNan); });
  table.compose({"", 0, Fit::kWhole}, [](const RunItem& item) {
    return item.ticks ? Text{item.is_outlier ? "outlier" : "", Style::kCaution}
                      : Text{"incomplete", Style::kBad};
  });
  section.table = table;
  return {section};
}

}  // namespace

Report runs_report(const Overview& overview) {
  return {.command = "runs",
          .diagnostics = overview.profile.diagnostics,
          .notes_on_figures = [&overview] { return notes_on(overview); },
          .head = std::vector{OverviewHead{&overview}},
          .rows = [&overview] { return run_items(overview); },
          .sections = [&overview] { return run_sections(overview); }};
}

ReportSchema runs_schema() { return report_schema<OverviewHead, RunItem>("runs", "runs"); }

}  // namespace etinspect
