#include "report/load_report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "profile/latency.h"
#include "profile/statistics.h"
#include "report/fields.h"

namespace etinspect {
namespace {

Rows load_rows(const Overview& overview, const std::vector<Load>& loads) {
  Rows rows;
  for (const Load& load : loads) {
    const double whole = overview.profile().duration(load.run).value_or(0);
    for (const LoadStep& step : load.steps) {
      const Row& row = *step.row;
      const Scale scale = scale_of(row, overview.scale());
      const bool repeats = row.column->calls_in(load.run.run->row) > 1;
      rows.push_back(
          Fields()
              .add("dump", load.run.run->dump)
              .add("file", overview.profile().timings->dumps[load.run.run->dump].name)
              .add("load", load.run.number)
              .maybe("method", overview.profile().blocks[load.run.block].method)
              .add("depth", step.depth)
              .add("name", row.event->name)
              .add("kind", name_of(row.kind))
              .maybe("backend", row.backend)
              .add("occurrence", repeats ? Json(step.occurrence) : Json())
              .unit(scale.unit)
              .number("time", scale(step.ticks))
              .number("self", step.self ? std::optional(scale(*step.self)) : std::nullopt)
              .number("share", step.self && whole > 0 ? std::optional(*step.self / whole) : std::nullopt)
              .add("metadata", decode_metadata(row.rules, step.metadata))
              .done());
    }
  }
  return rows;
}

Json first_inferences(const Overview& overview) {
  Json firsts = Json::array();
  for (const Group& group : overview.groups()) {
    const std::optional<FirstRun> first = first_run(overview.profile(), group);
    if (!first) continue;
    const Scale& scale = overview.scale();
    firsts.push_back(Fields()
                         .labels(group)
                         .unit(scale.unit)
                         .number("first", scale(first->latency))
                         .number("median", scale(first->typical))
                         .number("extra", scale(first->latency - first->typical))
                         .done());
  }
  return firsts;
}

std::vector<Section> load_sections(const Overview& overview, const std::vector<Load>& loads, bool flat) {
  constexpr std::size_t kShown = 60;
  Section section{{}, {{}, load_rows(overview, loads), kShown}};
  const std::vector<double> times = load_times(overview.profile());
  if (times.empty()) {
    section.lead.push_back(fact_line("load", {{{"not recorded: the tracer must be passed to load_method, and "
                                                "only a process's first dump has it"}}}));
  } else {
    const std::string total = overview.time(mean(times) * static_cast<double>(times.size()));
    section.lead.push_back(fact_line("load", {{{counted(times.size(), "load")}},
                                              {{total, Style::kBold}, {times.size() > 1 ? " in all" : ""}}}));
  }
  for (const Group& group : overview.groups()) {
    const std::optional<FirstRun> first = first_run(overview.profile(), group);
    if (!first || group.runs.size() < 2) continue;
    const double extra = first->latency - first->typical;
    section.lead.push_back(fact_line(
        group.title(), {{{"first inference " + overview.time(first->latency)}},
                        {{overview.time(std::abs(extra)), Style::kBold},
                         {fmt::format(" {} than the median", extra >= 0 ? "longer" : "shorter")}}}));
  }
  Table& table = section.table;
  if (overview.profile().timings->dumps.size() > 1)
    table.columns.push_back(field_column("dump", "file", Fit::kCutStart, 3));
  if (loads.size() > 1) table.columns.push_back(number_column("load", "load"));
  const auto name = [flat](const Json& row) -> Text {
    if (row.contains(kRestField)) return {};
    const Json& occurrence = member(row, "occurrence");
    const std::string number = occurrence.is_null() ? "" : fmt::format(" [{}]", json_text(occurrence));
    return {std::string(flat ? 0 : 2 * member(row, "depth").get<std::size_t>(), ' ') +
            text_in(member(row, "name")) + number};
  };
  table.columns.insert(table.columns.end(),
                       {overview.figures().column("time", "time"),
                        overview.figures().column("self", "self"),
                        percent_column("share", "share"),
                        bar_column(table.rows, "share", 2),
                        {"event", Fit::kCutEnd, name},
                        field_column("backend", "backend", Fit::kCutEnd, 1, Style::kDim)});
  if (!table.rows.empty()) {
    section.notes.push_back(
        note("The self time of Method::init is the rest of it: resolving kernels, and backends that log "
             "nothing."));
  }
  if (std::ranges::any_of(table.rows, [](const Json& row) { return !member(row, "occurrence").is_null(); })) {
    section.notes.push_back(note("[n] counts repeats of an event, usually one per partition."));
  }
  return {section};
}

}  // namespace

Report load_report(const Overview& overview, const std::vector<Load>& loads, const ReportOptions& options) {
  return {
      .command = "load",
      .warnings = overview.profile().warnings,
      .head =
          [&overview] {
            Json head = overview.head();
            head["first_inference"] = first_inferences(overview);
            return head;
          },
      .rows = [&overview, &loads] { return load_rows(overview, loads); },
      .fields_when_empty = {"dump", "load", "name", "kind", "backend", "unit", "time", "self"},
      .sections = [&overview, &loads, options] { return load_sections(overview, loads, options.flat); },
  };
}

}  // namespace etinspect
