#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "compile/compile_spans.h"

namespace etinspect {

/// An instant on the time scale of the spans.
struct CompileInstant {
  std::string name;
  std::size_t track = 0;
  double time = 0;
};

/// Each track's reasons for each compile id, in the order of the file.
using ReasonsByTrack = std::map<std::pair<std::size_t, std::string>, std::deque<std::string>>;

/// Fills in the compiles and the recompiles from nested spans.
void find_compiles(CompileProfile& profile, ReasonsByTrack reasons);

/// Fills in the instants and the caches' answers. The compiles are known by now.
void count_instants(CompileProfile& profile, const std::vector<CompileInstant>& instants);

}  // namespace etinspect
