#include "compile/compile_spans.h"

#include <algorithm>
#include <limits>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "compile/compile_counts.h"

namespace etinspect {
namespace {

/// One thread of one rank in one file.
struct ThreadState {
  std::size_t id = 0;
  double last_time = std::numeric_limits<double>::lowest();
  /// The spans that have begun and not yet ended, by name, innermost last.
  std::map<std::string, std::vector<std::size_t>> open;
};

/// What is collected from all the traces, other than their spans.
struct Gathered {
  std::size_t tracks = 0;
  std::vector<CompileInstant> instants;
  ReasonsByTrack reasons;
};

void take_metadata(CompileSpan& span, const CompileEvent& event) {
  for (const auto& item : event.args.items()) span.args[item.key()] = item.value();
  const std::string id = text_in(member(event.args, "compile_id"), event.envelope_id.value_or("None"));
  // The end of an outermost span often has the id "None", which must not erase the id of its begin.
  if (id != "None") span.compile_id = id;
}

/// Pairs begin and end events into spans. An end closes the innermost open span that has its name.
void pair_events(const CompileTrace& trace, Gathered& gathered, CompileProfile& profile) {
  std::map<std::pair<std::int64_t, std::int64_t>, ThreadState> tracks;
  std::size_t stray_ends = 0;
  for (const CompileEvent& event : trace.events) {
    const auto [entry, is_new] = tracks.try_emplace({event.rank, event.thread}, ThreadState{gathered.tracks});
    gathered.tracks += is_new ? 1 : 0;
    ThreadState& track = entry->second;
    track.last_time = std::max(track.last_time, event.time);
    std::vector<std::size_t>& open = track.open[event.name];
    if (event.phase == CompileEvent::Phase::kInstant) {
      gathered.instants.push_back({event.name, track.id, event.time});
    } else if (event.phase == CompileEvent::Phase::kBegin) {
      open.push_back(profile.spans.size());
      profile.spans.push_back({.name = event.name,
                               .rank = event.rank,
                               .track = track.id,
                               .start = event.time,
                               .args = Json::object()});
      take_metadata(profile.spans.back(), event);
    } else if (open.empty()) {
      ++stray_ends;
    } else {
      CompileSpan& span = profile.spans[open.back()];
      open.pop_back();
      span.time = std::max(event.time - span.start, 0.0);
      span.finished = true;
      take_metadata(span, event);
    }
  }
  for (const RecompileReason& reason : trace.reasons) {
    // A log gives every event the thread 0.
    if (const auto track = tracks.find({reason.rank, 0}); track != tracks.end())
      gathered.reasons[{track->second.id, reason.compile_id}].push_back(reason.text);
  }
  std::size_t unfinished = 0;
  for (const auto& [key, track] : tracks) {
    for (const auto& [name, open] : track.open) {
      for (const std::size_t span : open)
        profile.spans[span].time = track.last_time - profile.spans[span].start;
      unfinished += open.size();
    }
  }
  if (unfinished > 0) {
    profile.diagnostics.add(coded("unpaired-span"),
                            fmt::format("{}: {} never ended; such a time is a lower bound", trace.name,
                                        counted(unfinished, "span")));
  }
  if (stray_ends > 0)
    profile.diagnostics.add(coded("unpaired-span"), fmt::format("{}: left out {} without a begin", trace.name,
                                                                counted(stray_ends, "end")));
}

double end_of(const CompileSpan& span) { return span.start + span.time; }

/// Worker threads log on the same track, so a parent is the innermost span that holds the whole child.
void nest_spans(std::vector<CompileSpan>& spans) {
  std::map<std::size_t, std::vector<std::size_t>> open_by_track;
  std::vector<double> covered_until(spans.size(), std::numeric_limits<double>::lowest());
  for (std::size_t i = 0; i < spans.size(); ++i) {
    CompileSpan& span = spans[i];
    std::vector<std::size_t>& open = open_by_track[span.track];
    std::erase_if(open, [&](std::size_t outer) {
      // A span that never ended runs to the last event, so it also contains a span that begins there.
      const bool holds_its_end = !spans[outer].finished && span.time == 0;
      return holds_its_end ? end_of(spans[outer]) < span.start : end_of(spans[outer]) <= span.start;
    });
    if (open.size() > limits::kNesting * 10)
      fail("more spans are open at once than the limit of {}", limits::kNesting * 10);
    const auto parent = std::find_if(open.rbegin(), open.rend(), [&](std::size_t outer) {
      CompileSpan& candidate = spans[outer];
      // An exception leaves a span without an end. It stopped no later than its parent, so it is cut to fit.
      if (!span.finished) return true;
      // Files that compile in parallel overlap, but none is part of another.
      return end_of(span) <= end_of(candidate) &&
             (span.name != "compile_file" || candidate.name != span.name);
    });
    span.self = span.time;
    if (parent != open.rend()) {
      CompileSpan& outer = spans[*parent];
      span.self = span.time = std::min(span.time, end_of(outer) - span.start);
      span.parent = *parent;
      span.depth = outer.depth + 1;
      if (span.depth > limits::kNesting)
        fail("spans nested deeper than the limit of {} levels", limits::kNesting);
      // Children may overlap, so the parent's self time loses only what no earlier child covered.
      outer.self = std::max(
          outer.self - std::max(end_of(span) - std::max(span.start, covered_until[*parent]), 0.0), 0.0);
      covered_until[*parent] = std::max(covered_until[*parent], end_of(span));
    }
    open.push_back(i);
  }
}

template <typename Test>
bool has_ancestor(const std::vector<CompileSpan>& spans, const CompileSpan& span, Test test) {
  for (auto parent = span.parent; parent; parent = spans[*parent].parent) {
    if (test(spans[*parent])) return true;
  }
  return false;
}

void summarize_spans(CompileProfile& profile) {
  std::map<std::string_view, CompilePhase> phases;

  double covered_until = 0;
  for (const CompileSpan& span : profile.spans) {
    profile.elapsed += std::max(end_of(span) - std::max(span.start, covered_until), 0.0);
    covered_until = std::max(covered_until, end_of(span));
    CompilePhase& phase = phases.try_emplace(span.name, CompilePhase{span.name}).first->second;
    ++phase.calls;
    phase.self += span.self;
    profile.total += span.self;
    if (!has_ancestor(profile.spans, span, [&](const CompileSpan& outer) { return outer.name == span.name; }))
      phase.total += span.time;
  }
  for (const auto& [name, phase] : phases) profile.phases.push_back(phase);
  std::ranges::stable_sort(profile.phases, std::greater(), &CompilePhase::self);
}

}  // namespace

CompileProfile analyze_compile(const std::vector<CompileTrace>& traces) {
  CompileProfile profile;
  Gathered gathered;
  for (const CompileTrace& trace : traces) {
    profile.diagnostics.add_all(trace.diagnostics);
    pair_events(trace, gathered, profile);
  }
  if (std::ranges::all_of(traces, [](const CompileTrace& trace) { return trace.events.empty(); }))
    fail("{}: holds no compile events; torch.compile writes them, but non-strict torch.export does not",
         traces.front().name);
  std::ranges::stable_sort(profile.spans, {},
                           [](const CompileSpan& span) { return std::pair(span.start, -span.time); });
  const double origin = profile.spans.empty() ? 0 : profile.spans.front().start;
  for (CompileSpan& span : profile.spans) span.start -= origin;
  for (CompileInstant& instant : gathered.instants) instant.time -= origin;
  within(traces.front().name, [&] { nest_spans(profile.spans); });
  summarize_spans(profile);
  find_compiles(profile, std::move(gathered.reasons));
  count_instants(profile, gathered.instants);
  return profile;
}

}  // namespace etinspect
