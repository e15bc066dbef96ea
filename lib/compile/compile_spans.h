#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/compile_trace.h"

namespace etinspect {

/// Times are microseconds.
struct CompileSpan {
  std::string name;
  std::optional<std::string> compile_id;
  std::int64_t rank = 0;
  /// Spans nest only within one file, rank and thread.
  std::size_t track = 0;
  std::optional<std::size_t> parent;
  std::size_t depth = 0;
  /// Counted from the start of the first span of all the traces.
  double start = 0;
  /// A span that never ended runs to the last event of its track, so its time is only a lower bound.
  double time = 0;
  double self = 0;
  bool finished = false;
  /// The arguments of its begin and end events. Where both have a key, the end's value is kept.
  Json args;
  /// Set on a span that compiles a frame again, if the trace says why.
  std::string recompile_reason;
};

/// All the spans of one name.
struct CompilePhase {
  std::string name;
  std::size_t calls = 0;
  double self = 0;
  /// With children. A span inside another of the same name is not counted twice.
  double total = 0;
};

struct CacheCounts {
  std::size_t hit = 0;
  std::size_t miss = 0;
  std::size_t bypass = 0;
};

struct CompileProfile {
  /// In start order.
  std::vector<CompileSpan> spans;
  /// Largest self time first.
  std::vector<CompilePhase> phases;
  /// What the self times add up to.
  double total = 0;
  /// How long any span was open, which is less where threads or ranks work in parallel.
  double elapsed = 0;
  /// The positions of the spans that each enclose a whole compile.
  std::vector<std::size_t> compiles;
  /// Those of them that compile a frame again, longest first.
  std::vector<std::size_t> recompiles;
  /// The number of instant events of each name.
  std::map<std::string, std::size_t> instants;
  /// The hits and misses of each cache, by its name, such as fx_graph.
  std::map<std::string, CacheCounts> caches;
  /// Each graph counted once, by its result in the last cache that it was looked up in.
  CacheCounts cache;
  Diagnostics diagnostics;
};

CompileProfile analyze_compile(const std::vector<CompileTrace>& traces);

}  // namespace etinspect
