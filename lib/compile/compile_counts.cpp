#include "compile/compile_counts.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/numbers.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// The spans around a whole frame's compile, outermost first. Which of them a trace has depends on its age,
/// and strict export has only the last.
constexpr std::array<std::string_view, 4> kWholeCompile = {"dynamo", "_compile.compile_inner",
                                                           "entire_frame_compile", "compile_attempt_0"};

/// Past the end for any other span.
auto level_of(const CompileSpan& span) { return std::ranges::find(kWholeCompile, span.name); }

bool is_whole_compile(const CompileSpan& span) { return level_of(span) != kWholeCompile.end(); }

/// Whether a span around `span` already stands for the same compile.
bool is_counted(const std::vector<CompileSpan>& spans, const CompileSpan& span) {
  for (auto parent = span.parent; parent; parent = spans[*parent].parent) {
    const CompileSpan& outer = spans[*parent];
    if (level_of(outer) < level_of(span))
      return !outer.compile_id || !span.compile_id || outer.compile_id == span.compile_id;
  }
  return false;
}

void add_answer(CacheCounts& counts, std::string_view answer) {
  counts.hit += answer == "hit" ? 1 : 0;
  counts.miss += answer == "miss" ? 1 : 0;
  counts.bypass += answer == "bypass" ? 1 : 0;
}

}  // namespace

void find_compiles(CompileProfile& profile, ReasonsByTrack reasons) {
  std::set<std::pair<std::size_t, std::string>> counted;
  for (const CompileSpan& span : profile.spans) {
    if (is_whole_compile(span) && span.compile_id) counted.emplace(span.track, *span.compile_id);
  }
  for (std::size_t i = 0; i < profile.spans.size(); ++i) {
    CompileSpan& span = profile.spans[i];
    // Ids start again after torch._dynamo.reset(), and a backward pass compiles later under its forward
    // pass's id. So an id counts only where no whole compile has it, as under compiled autograd.
    const bool starts = is_whole_compile(span)
                            ? !is_counted(profile.spans, span)
                            : span.compile_id && counted.emplace(span.track, *span.compile_id).second;
    if (!starts) continue;
    profile.compiles.push_back(i);
    const std::string id = span.compile_id.value_or("");
    if (!contains(id, "/") || after_last(id, "/") == "0") continue;
    profile.recompiles.push_back(i);
    std::deque<std::string>& waiting = reasons[{span.track, id}];
    span.recompile_reason =
        trim(waiting.empty() ? text_in(member(span.args, "recompile_reason")) : waiting.front());
    if (!waiting.empty()) waiting.pop_front();
  }
  std::ranges::stable_sort(profile.recompiles, std::greater(),
                           [&](std::size_t i) { return profile.spans[i].time; });
}

// The autograd cache is asked first. If it misses, Inductor's cache is asked about the same graph.
void count_instants(CompileProfile& profile, const std::vector<CompileInstant>& instants) {
  constexpr std::string_view kInfix = "_cache_";
  constexpr std::string_view kInnerCache = "fx_graph";
  struct Answers {
    std::vector<std::string_view> outer;
    std::vector<std::string_view> inner;
  };
  std::map<std::pair<std::size_t, double>, Answers> by_compile;
  for (const std::size_t i : profile.compiles) by_compile[{profile.spans[i].track, profile.spans[i].start}];
  for (const CompileInstant& instant : instants) by_compile[{instant.track, -kInfinity}];
  for (const CompileInstant& instant : instants) {
    ++profile.instants[instant.name];
    const std::string_view answer = after_last(instant.name, kInfix);
    if (!contains(instant.name, kInfix) || (answer != "hit" && answer != "miss" && answer != "bypass"))
      continue;
    const std::string cache(before(instant.name, kInfix));
    add_answer(profile.caches[cache], answer);
    Answers& answers = std::prev(by_compile.upper_bound({instant.track, instant.time}))->second;
    (cache == kInnerCache ? answers.inner : answers.outer).push_back(answer);
  }
  for (const auto& [compile, answers] : by_compile) {
    for (const std::string_view answer : answers.inner.empty() ? answers.outer : answers.inner)
      add_answer(profile.cache, answer);
  }
}

}  // namespace etinspect
