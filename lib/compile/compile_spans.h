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
  /// From the first event of all the traces.
  double start = 0;
  /// A span that never ended runs to the last event of its track, so its time is only a lower bound.
  double time = 0;
  double self = 0;
  bool finished = false;
  /// The begin's and the end's, and the end wins.
  Json args;
};

struct CompilePhase {
  std::string name;
  std::size_t calls = 0;
  double self = 0;
  /// A span inside another of its name does not count again.
  double total = 0;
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
  /// Outermost spans with a compile id, and those of them that compile a frame again.
  std::vector<std::size_t> compiles;
  std::vector<std::size_t> recompiles;
  /// Instants by name, such as fx_graph_cache_hit.
  std::map<std::string, std::size_t> instants;
  Warnings warnings;
};

CompileProfile analyze_compile(const std::vector<CompileTrace>& traces);

}  // namespace etinspect
