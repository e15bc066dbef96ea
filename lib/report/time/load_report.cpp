#include "report/time/load_report.h"

#include <fmt/format.h>
#include <cmath>

#include "base/text.h"
#include "time/latency.h"

namespace etinspect {
namespace {

struct LoadItem {
  const Profile* profile = nullptr;
  SelectedRun run;
  const LoadEvent* event = nullptr;
  Scale scale;

  [[nodiscard]] std::optional<std::size_t> occurrence() const {
    return event->row->column->calls_in(run.run->row) > 1 ? std::optional(event->occurrence) : std::nullopt;
  }

  [[nodiscard]] Share share() const {
    const double whole = profile->duration(run).value_or(0);
    return {event->self && whole > 0 ? *event->self / whole : kNan};
  }

  static void declare(Fields<LoadItem>& fields) {
    fields.add("dump", [](auto& item) { return item.run.run->dump; })
        .add("file", [](auto& item) { return item.profile->timings->dumps[item.run.run->dump].name; })
        .add("load", "Among its dump's loads", [](auto& item) { return item.run.number; })
        .add("method", [](auto& item) { return item.profile->blocks[item.run.block].method; })
        .add("depth", [](auto& item) { return item.event->depth; })
        .add("name", [](auto& item) { return item.event->row->event->name; })
        .searched()
        .add("kind", [](auto& item) { return item.event->row->kind; })
        .add("backend", [](auto& item) { return item.event->row->backend; })
        .add<&LoadItem::occurrence>("occurrence", "Of an event that repeats, usually once per partition")
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("time", [](auto& item) { return amount(item.event->ticks, item.scale); })
        .add("self", [](auto& item) { return amount(item.event->self, item.scale); })
        .add<&LoadItem::share>("share")
        .add("metadata",
             [](auto& item) { return decode_metadata(item.event->row->rules, item.event->metadata); });
  }
};

std::vector<LoadItem> load_items(const Overview& overview, const std::vector<Load>& loads) {
  std::vector<LoadItem> items;
  for (const Load& load : loads) {
    for (const LoadEvent& event : load.events)
      items.push_back(
          {&overview.profile.with_loads(), load.run, &event, measure_of(*event.row).scale(overview.scale)});
  }
  return items;
}

struct FirstInference {
  const Group* group = nullptr;
  FirstRun first;
  Scale scale;

  static void declare(Fields<FirstInference>& fields) {
    fields.include(label_fields<&FirstInference::group>)
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("first", [](auto& item) { return amount(item.first.latency, item.scale); })
        .add("median", [](auto& item) { return amount(item.first.typical, item.scale); })
        .add("extra", [](auto& item) { return amount(item.first.latency - item.first.typical, item.scale); });
  }
};

std::vector<FirstInference> first_inferences(const Overview& overview) {
  std::vector<FirstInference> firsts;
  for (const Group& group : overview.groups) {
    if (const std::optional<FirstRun> first = cold_start_of(overview.profile, group))
      firsts.push_back({&group, *first, overview.scale});
  }
  return firsts;
}

struct LoadHead {
  const Overview* overview = nullptr;

  static void declare(Fields<LoadHead>& fields) {
    fields.include(overview_fields).add("first_inference", [](auto& head) {
      return first_inferences(*head.overview);
    });
  }
};

std::vector<Line> load_lead(const Overview& overview) {
  const std::vector<double> times = load_times(overview.profile);
  std::vector<Line> facts = {
      {{"not recorded: the tracer must be passed to load_method, and only a process's first dump has it"}}};
  if (!times.empty()) {
    const std::string total = overview.time(mean(times) * static_cast<double>(times.size()));
    facts = {{{counted(times.size(), "load")}}, {{total, Style::kBold}, {times.size() > 1 ? " in all" : ""}}};
  }
  std::vector<Line> lines = {fact_line("load", facts)};
  for (const auto& [group, first, scale] : first_inferences(overview)) {
    if (group->runs.size() < 2) continue;
    const double extra = first.latency - first.typical;
    lines.push_back(fact_line(group->title(),
                              {{{"first inference " + overview.time(first.latency)}},
                               {{overview.time(std::abs(extra)), Style::kBold},
                                {fmt::format(" {} than the median", extra >= 0 ? "longer" : "shorter")}}}));
  }
  return lines;
}

std::vector<Section> load_sections(const Overview& overview, const std::vector<Load>& loads, bool flat) {
  constexpr std::size_t kShown = 60;
  TableOf table(load_items(overview, loads), kShown);
  if (overview.profile.with_loads().timings->dumps.size() > 1)
    table.show("file", {"dump", 3, Fit::kCutStart});
  if (loads.size() > 1) table.show("load");
  for (const char* field : {"time", "self", "share"}) table.show(field);
  table.bar(2, [](auto& item) { return item.share().value; });
  table.compose({"event", 0, Fit::kCutEnd}, [flat](const LoadItem& item) {
    const std::string number = item.occurrence() ? fmt::format(" [{}]", *item.occurrence()) : "";
    return Text{std::string(flat ? 0 : 2 * item.event->depth, ' ') + item.event->row->event->name + number};
  });
  table.show("backend", aside(1));
  table.footnote(
      [](auto&) { return true; },
      "The self time of Method::init is the rest of it: resolving kernels, and backends that log nothing.");
  table.footnote([](auto& item) { return item.occurrence().has_value(); },
                 "[n] counts repeats of an event, usually one per partition.");
  return {{load_lead(overview), table}};
}

}  // namespace

Report load_report(const Overview& overview, const std::vector<Load>& loads, const ReportOptions& options) {
  return {.command = "load",
          .diagnostics = overview.profile.diagnostics,
          .head = std::vector{LoadHead{&overview}},
          .rows = [&overview, &loads] { return load_items(overview, loads); },
          .sections = [&overview, &loads, options] { return load_sections(overview, loads, options.flat); }};
}

ReportSchema load_schema() { return report_schema<LoadHead, LoadItem>("load", "load"); }

}  // namespace etinspect
