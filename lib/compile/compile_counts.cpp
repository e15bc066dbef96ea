#include "compile/compile_counts.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/numbers.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// The spans that each enclose the whole compile of a frame, outermost first. Which of them a trace has
/// depends on the version of PyTorch, and strict export logs only the last.
constexpr std::array<std::string_view, 4> kWholeCompile = {"dynamo", "_compile.compile_inner",
                                                           "entire_frame_compile", "compile_attempt_0"};

/// The span's place in `kWholeCompile`, or its end if the span is not listed.
auto level_of(const CompileSpan& span) { return std::ranges::find(kWholeCompile, span.name); }

bool is_whole_compile(const CompileSpan& span) { return level_of(span) != kWholeCompile.end(); }

/// Whether a span around `span` already stands for the same compile.
bool is_inside_same_compile(const std::vector<CompileSpan>& spans, const CompileSpan& span) {
  for (auto parent = span.parent; parent; parent = spans[*parent].parent) {
    const CompileSpan& outer = spans[*parent];
    if (level_of(outer) < level_of(span))
      return !outer.compile_id || !span.compile_id || outer.compile_id == span.compile_id;
  }
  return false;
}

void count_cache_result(CacheCounts& counts, std::string_view result) {
  counts.hit += result == "hit" ? 1 : 0;
  counts.miss += result == "miss" ? 1 : 0;
  counts.bypass += result == "bypass" ? 1 : 0;
}

}  // namespace

void find_compiles(CompileProfile& profile, ReasonsByTrack reasons) {
  std::set<std::pair<std::size_t, std::string>> counted;
  for (const CompileSpan& span : profile.spans) {
    if (is_whole_compile(span) && span.compile_id) counted.emplace(span.track, *span.compile_id);
  }
  for (std::size_t i = 0; i < profile.spans.size(); ++i) {
    CompileSpan& span = profile.spans[i];
    // Compiles are counted by their enclosing spans, since ids repeat: they start again after
    // torch._dynamo.reset(), and a backward pass compiles under its forward pass's id. An id that no
    // enclosing span has, as under compiled autograd, counts as one compile.
    const bool starts = is_whole_compile(span)
                            ? !is_inside_same_compile(profile.spans, span)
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

// PyTorch looks a graph up in the autograd cache first, and after a miss in Inductor's fx_graph cache. To
// count each graph once, a compile's fx_graph results are used if it has any, and the autograd cache's
// otherwise.
void count_instants(CompileProfile& profile, const std::vector<CompileInstant>& instants) {
  constexpr std::string_view kInfix = "_cache_";
  constexpr std::string_view kInnerCache = "fx_graph";
  struct CacheResults {
    std::vector<std::string_view> outer;
    std::vector<std::string_view> inner;
  };
  std::map<std::pair<std::size_t, double>, CacheResults> by_compile;
  for (const std::size_t i : profile.compiles) by_compile[{profile.spans[i].track, profile.spans[i].start}];
  for (const CompileInstant& instant : instants) by_compile[{instant.track, -kInfinity}];
  for (const CompileInstant& instant : instants) {
    ++profile.instants[instant.name];
    const std::string_view result = after_last(instant.name, kInfix);
    if (!contains(instant.name, kInfix) || (result != "hit" && result != "miss" && result != "bypass"))
      continue;
    const std::string cache(before(instant.name, kInfix));
    count_cache_result(profile.caches[cache], result);
    CacheResults& results = std::prev(by_compile.upper_bound({instant.track, instant.time}))->second;
    (cache == kInnerCache ? results.inner : results.outer).push_back(result);
  }
  for (const auto& [compile, results] : by_compile) {
    for (const std::string_view result : results.inner.empty() ? results.outer : results.inner)
      count_cache_result(profile.cache, result);
  }
}

}  // namespace etinspect
