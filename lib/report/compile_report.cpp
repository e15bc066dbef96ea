#include "report/compile_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "report/fields.h"
#include "report/overview.h"

namespace etinspect {
namespace {

bool has_several_ranks(const CompileProfile& profile) {
  return std::ranges::any_of(
      profile.spans, [&](const CompileSpan& span) { return span.rank != profile.spans.front().rank; });
}

Rows span_rows(const CompileProfile& profile, const Scale& scale) {
  Rows rows;
  for (const CompileSpan& span : profile.spans) {
    rows.push_back(Fields()
                       .add("id", rows.size())
                       .maybe("parent", span.parent)
                       .add("name", span.name)
                       .maybe("compile_id", span.compile_id)
                       .add("rank", span.rank)
                       .add("depth", span.depth)
                       .unit(scale.unit)
                       .number("start", scale(span.start))
                       .number("time", scale(span.time))
                       .number("self", scale(span.self))
                       .number("share", span.self / profile.total)
                       .add("finished", span.finished)
                       .add("args", span.args)
                       .done());
  }
  return rows;
}

Rows phase_rows(const CompileProfile& profile, const Scale& scale) {
  Rows rows;
  for (const CompilePhase& phase : profile.phases) {
    rows.push_back(Fields()
                       .add("key", phase.name)
                       .unit(scale.unit)
                       .number("self", scale(phase.self))
                       .number("share", phase.self / profile.total)
                       .number("total", scale(phase.total))
                       .add("calls", phase.calls)
                       .done());
  }
  return rows;
}

/// Instants are named `<cache>_cache_<state>`.
std::size_t cache_count(const CompileProfile& profile, std::string_view state) {
  std::size_t count = 0;
  for (const auto& [name, times] : profile.instants)
    count += name.ends_with(fmt::format("_cache_{}", state)) ? times : 0;
  return count;
}

std::vector<Line> compile_lead(const CompileProfile& profile, const Scale& scale, const Figures& figures) {
  constexpr std::size_t kListed = 5;
  std::vector<Line> lines = {
      fact_line("compile", {{{figures(scale(profile.elapsed), scale.unit), Style::kBold}},
                            {{counted(profile.compiles.size(), "compile")}},
                            {{counted(profile.recompiles.size(), "recompile"),
                              profile.recompiles.empty() ? Style::kPlain : Style::kCaution}}})};
  if (profile.total > 1.005 * profile.elapsed) {
    lines.push_back(fact_line("work", {{{figures(scale(profile.total), scale.unit) +
                                         " in spans that overlap; shares are of this"}}}));
  }
  lines.push_back(fact_line("cache", {{{counted(cache_count(profile, "hit"), "hit")}},
                                      {{fmt::format("{} missed", cache_count(profile, "miss"))}},
                                      {{fmt::format("{} bypassed", cache_count(profile, "bypass"))}}}));
  for (const std::size_t position :
       std::span(profile.recompiles).first(std::min(kListed, profile.recompiles.size()))) {
    const CompileSpan& span = profile.spans[position];
    std::vector<Line> facts = {{{span.compile_id.value_or("")}}, {{figures(scale(span.time), scale.unit)}}};
    for (const char* key : {"co_name", "recompile_reason"}) {
      if (const std::string text = text_in(member(span.args, key)); !text.empty())
        facts.push_back({{std::string(before(text, "\n"))}});
    }
    lines.push_back(fact_line("recompile", facts));
  }
  return lines;
}

/// Start order interleaves ranks and threads, which a tree must keep apart.
Rows in_tree_order(const CompileProfile& profile, Rows rows) {
  std::vector<std::vector<std::size_t>> children(rows.size());
  std::vector<std::size_t> pending;
  for (std::size_t i = rows.size(); i-- > 0;)
    (profile.spans[i].parent ? children[*profile.spans[i].parent] : pending).push_back(i);
  std::ranges::stable_sort(pending, std::greater(),
                           [&](std::size_t span) { return profile.spans[span].track; });
  Rows ordered;
  while (!pending.empty()) {
    const std::size_t next = pending.back();
    pending.pop_back();
    ordered.push_back(std::move(rows[next]));
    pending.insert(pending.end(), children[next].begin(), children[next].end());
  }
  return ordered;
}

Table span_table(const CompileProfile& profile, const Scale& scale, const Figures& figures, bool flat) {
  constexpr std::size_t kShown = 80;
  Table table{{}, in_tree_order(profile, span_rows(profile, scale)), kShown};
  const auto name = [flat](const Json& row) -> Text {
    if (row.contains(kRestField)) return {};
    const std::string indent(flat ? 0 : 2 * member(row, "depth").get<std::size_t>(), ' ');
    if (member(row, "finished") == false)
      return {indent + text_in(member(row, "name")) + " (never ended)", Style::kCaution};
    return {indent + text_in(member(row, "name"))};
  };
  table.columns = {figures.column("total", "time"),
                   figures.column("self", "self"),
                   percent_column("share", "share", 2),
                   bar_column(table.rows, "share", 3),
                   field_column("id", "compile_id", Fit::kWhole, 1, Style::kDim),
                   {"phase", Fit::kCutEnd, name}};
  if (has_several_ranks(profile)) table.columns.insert(table.columns.begin(), number_column("rank", "rank"));
  return table;
}

Table phase_table(const CompileProfile& profile, const Scale& scale, const Figures& figures) {
  constexpr std::size_t kShown = 25;
  Table table{{}, phase_rows(profile, scale), kShown, {"share", "self"}};
  table.columns = {percent_column("share", "share"),   bar_column(table.rows, "share", 2),
                   figures.column("self", "self"),     figures.column("total", "total"),
                   number_column("calls", "calls", 1), field_column("phase", "key", Fit::kCutEnd)};
  return table;
}

void write_compile_timeline(const CompileProfile& profile, TimelineSink& sink) {
  std::map<std::pair<std::int64_t, std::size_t>, std::vector<TimelineSpan>> tracks;
  for (const CompileSpan& span : profile.spans) {
    Json arguments = span.args;
    if (!span.finished) arguments["finished"] = false;
    const std::int64_t start = std::llround(span.start * 1e3);
    tracks[{span.rank, span.track}].push_back({sink.define(span.name, "compile", arguments), start,
                                               std::llround((span.start + span.time) * 1e3) - start});
  }
  for (auto& [track, spans] : tracks)
    sink.add(fmt::format("rank {}", track.first),
             tracks.size() > 1 ? fmt::format("compile {}", track.second) : "compile", spans);
}

std::vector<Stack> compile_stacks(const CompileProfile& profile) {
  const bool names_ranks = has_several_ranks(profile);
  std::vector<Stack> stacks;
  for (const CompileSpan& span : profile.spans) {
    Stack stack{span.parent ? stacks[*span.parent].frames : std::vector<std::string>(), span.self * 1e3};
    if (!span.parent && names_ranks) stack.frames.push_back(fmt::format("rank {}", span.rank));
    stack.frames.push_back(span.name);
    stacks.push_back(std::move(stack));
  }
  return stacks;
}

}  // namespace

Report compile_report(const CompileProfile& profile, bool by_name, const ReportOptions& options) {
  if (options.unit == Unit::kCycles)
    fail("--unit: a compile trace is in microseconds, which cannot be given in cycles");
  const Scale scale = scale_of(Unit::kUs, options.unit.value_or(Unit::kMs));
  const Figures figures{options.unit};
  Report report{.command = "compile",
                .warnings = profile.warnings,
                .fields_when_empty = {"name", "compile_id", "depth", "unit", "time", "self", "args"}};
  report.head = [&profile, scale] {
    Json cache = Json::object();
    for (const char* state : {"hit", "miss", "bypass"}) cache[state] = cache_count(profile, state);
    return Fields()
        .unit(scale.unit)
        .number("total", scale(profile.total))
        .number("elapsed", scale(profile.elapsed))
        .add("compiles", profile.compiles.size())
        .add("recompiles", profile.recompiles.size())
        .add("cache", std::move(cache))
        .add("instants", profile.instants)
        .done();
  };
  report.rows = [&profile, scale, by_name] {
    return by_name ? phase_rows(profile, scale) : span_rows(profile, scale);
  };
  report.sections = [=, &profile]() -> std::vector<Section> {
    return {{compile_lead(profile, scale, figures), by_name
                                                        ? phase_table(profile, scale, figures)
                                                        : span_table(profile, scale, figures, options.flat)}};
  };
  report.timeline = [&profile](TimelineSink& sink) { write_compile_timeline(profile, sink); };
  report.stacks = [&profile] { return compile_stacks(profile); };
  return report;
}

}  // namespace etinspect
