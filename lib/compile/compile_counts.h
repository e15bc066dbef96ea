#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "compile/compile_spans.h"

namespace etinspect {

/// An event without a duration, such as a cache hit. Its time counts from the same start as the spans'.
struct CompileInstant {
  std::string name;
  std::size_t track = 0;
  double time = 0;
};

/// The logged reasons for recompiling, by track and compile id, in the order of the file.
using ReasonsByTrack = std::map<std::pair<std::size_t, std::string>, std::deque<std::string>>;

/// Fills in `profile.compiles` and `profile.recompiles`. The spans must be nested already.
void find_compiles(CompileProfile& profile, ReasonsByTrack reasons);

/// Counts the instants, and the cache hits and misses among them. Call it after `find_compiles`.
void count_instants(CompileProfile& profile, const std::vector<CompileInstant>& instants);

}  // namespace etinspect
