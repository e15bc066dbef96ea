#include "report/compile/compile_report.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "report/fields.h"

namespace etinspect {
namespace {

bool has_several_ranks(const CompileProfile& profile) {
  return std::ranges::any_of(
      profile.spans, [&](const CompileSpan& span) { return span.rank != profile.spans.front().rank; });
}

struct CacheItem : CacheCounts {
  static void declare(Fields<CacheItem>& fields) {
    fields.add<&CacheItem::hit>("hit").add<&CacheItem::miss>("miss").add<&CacheItem::bypass>("bypass");
  }
};

Line cache_line(const CacheCounts& counts, const std::string& name) {
  return fact_line(name.empty() ? "cache" : "",
                   {{{name.empty() ? "" : name + ": ", Style::kDim}, {counted(counts.hit, "hit")}},
                    {{fmt::format("{} missed", counts.miss)}},
                    {{fmt::format("{} bypassed", counts.bypass)}}});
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
  lines.push_back(cache_line(profile.cache, ""));
  for (const auto& [name, counts] : profile.caches) {
    if (profile.caches.size() > 1) lines.push_back(cache_line(counts, name));
  }
  for (const std::size_t position :
       std::span(profile.recompiles).first(std::min(kListed, profile.recompiles.size()))) {
    const CompileSpan& span = profile.spans[position];
    std::vector<Line> facts = {{{span.compile_id.value_or("")}}, {{figures(scale(span.time), scale.unit)}}};
    for (const std::string& text : {text_in(member(span.args, "co_name")), span.recompile_reason}) {
      if (!text.empty()) facts.push_back({{std::string(before(text, "\n"))}});
    }
    lines.push_back(fact_line("recompile", facts));
  }
  if (profile.recompiles.size() > kListed)
    lines.push_back(
        fact_line("", {note(fmt::format("… and {} that took less", profile.recompiles.size() - kListed))}));
  return lines;
}

struct CompileHead {
  const CompileProfile* profile = nullptr;
  Scale scale;

  static void declare(Fields<CompileHead>& fields) {
    fields.add("unit", [](auto& head) { return head.scale.unit; })
        .add("total", "What the self times add up to",
             [](auto& head) { return amount(head.profile->total, head.scale); })
        .add("elapsed", "How long any span was open",
             [](auto& head) { return amount(head.profile->elapsed, head.scale); })
        .add("compiles", [](auto& head) { return head.profile->compiles.size(); })
        .add("recompiles", [](auto& head) { return head.profile->recompiles.size(); })
        .add("cache", "One answer for each graph: that of the last cache to be asked",
             [](auto& head) { return CacheItem{head.profile->cache}; })
        .add("instants",
             [](auto& head) {
               return Keyed<std::size_t>(head.profile->instants.begin(), head.profile->instants.end());
             })
        .add("caches", "Each cache's own answers", [](auto& head) {
          Keyed<CacheItem> caches;
          for (const auto& [name, counts] : head.profile->caches)
            caches.emplace_back(name, CacheItem{counts});
          return caches;
        });
  }
};

struct SpanItem : CompileHead {
  const CompileSpan* span = nullptr;

  static void declare(Fields<SpanItem>& fields) {
    fields.add("id", [](auto& item) { return item.span - item.profile->spans.data(); })
        .add("parent", [](auto& item) { return item.span->parent; })
        .add("name", [](auto& item) { return item.span->name; })
        .searched()
        .add("compile_id", [](auto& item) { return item.span->compile_id; })
        .add("rank", [](auto& item) { return item.span->rank; })
        .add("depth", [](auto& item) { return item.span->depth; })
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("start", [](auto& item) { return amount(item.span->start, item.scale); })
        .add("time", [](auto& item) { return amount(item.span->time, item.scale); })
        .add("self", [](auto& item) { return amount(item.span->self, item.scale); })
        .add("share", [](auto& item) { return Share{item.span->self / item.profile->total}; })
        .add("finished", "If not, its time is a lower bound", [](auto& item) { return item.span->finished; })
        .add("args", [](auto& item) { return item.span->args; })
        .add("recompile_reason", "The guard that failed, on a span that compiles a frame again",
             [](auto& item) { return unless_empty(item.span->recompile_reason); });
  }
};

struct PhaseItem : CompileHead {
  const CompilePhase* phase = nullptr;

  static void declare(Fields<PhaseItem>& fields) {
    fields.add("key", [](auto& item) { return item.phase->name; })
        .searched()
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("self", [](auto& item) { return amount(item.phase->self, item.scale); })
        .add("share", [](auto& item) { return Share{item.phase->self / item.profile->total}; })
        .add("total", [](auto& item) { return amount(item.phase->total, item.scale); })
        .add("calls", [](auto& item) { return item.phase->calls; });
  }
};

template <typename Item, typename Value>
std::vector<Item> compile_items(const CompileHead& head, const std::vector<Value>& values) {
  return mapped(values, [&](const Value& value) { return Item{head, &value}; });
}

/// Depth first, one thread after another. In start order, the spans of different threads would interleave.
std::vector<SpanItem> in_tree_order(const CompileHead& head) {
  const std::vector<CompileSpan>& spans = head.profile->spans;
  std::vector<std::vector<std::size_t>> children(spans.size());
  std::vector<std::size_t> pending;
  for (std::size_t i = spans.size(); i-- > 0;)
    (spans[i].parent ? children[*spans[i].parent] : pending).push_back(i);
  std::ranges::stable_sort(pending, std::greater(), [&](std::size_t span) { return spans[span].track; });
  std::vector<SpanItem> ordered;
  while (!pending.empty()) {
    const std::size_t next = pending.back();
    pending.pop_back();
    ordered.push_back({head, &spans[next]});
    pending.insert(pending.end(), children[next].begin(), children[next].end());
  }
  return ordered;
}

Table span_table(const CompileHead& head, bool flat) {
  constexpr std::size_t kShown = 80;
  TableOf table(in_tree_order(head), kShown);
  if (has_several_ranks(*head.profile)) table.show("rank");
  table.show("time", {"total"});
  table.show("self");
  table.show("share", {.expendable = 2});
  table.bar(3, [](auto& item) { return item.span->self; });
  table.show("compile_id", aside(1, Fit::kWhole, "id"));
  table.compose({"phase", 0, Fit::kCutEnd}, [flat](const SpanItem& item) {
    const std::string name = std::string(flat ? 0 : 2 * item.span->depth, ' ') + item.span->name;
    return item.span->finished ? Text{name} : Text{name + " (never ended)", Style::kCaution};
  });
  return table;
}

Table phase_table(const CompileHead& head) {
  constexpr std::size_t kShown = 25;
  TableOf table(compile_items<PhaseItem>(head, head.profile->phases), kShown);
  table.show("share", {.summed = true});
  table.bar(2, [](auto& item) { return item.phase->self; });
  table.show("self", {.summed = true});
  table.show("total");
  table.show("calls", {.expendable = 1});
  table.show("key", {"phase"});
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
  const CompileHead head{&profile, scale};
  return {.command = "compile",
          .diagnostics = profile.diagnostics,
          .head = std::vector{head},
          .rows = [=, &profile]() -> Sheet {
            if (by_name) return compile_items<PhaseItem>(head, profile.phases);
            return compile_items<SpanItem>(head, profile.spans);
          },
          .sections = [=, &profile]() -> std::vector<Section> {
            return {{compile_lead(profile, scale, {options.unit}),
                     by_name ? phase_table(head) : span_table(head, options.flat)}};
          },
          .timeline = [&profile](TimelineSink& sink) { write_compile_timeline(profile, sink); },
          .stacks = [&profile] { return compile_stacks(profile); }};
}

ReportSchema compile_schema() { return report_schema<CompileHead, SpanItem>("compile", "compile"); }
ReportSchema compile_by_name_schema() {
  return report_schema<CompileHead, PhaseItem>("compile-by-name", "compile");
}

}  // namespace etinspect
