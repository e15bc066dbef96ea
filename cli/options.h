#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/format.h"
#include "gate/diff.h"
#include "link/linker.h"
#include "numerics/metrics.h"

namespace etinspect {

/// The files of one recording, and which of its inferences count.
struct Source {
  std::vector<std::string> dumps;
  std::string record;
  std::optional<Slice> runs;
};

/// Everything that a command line can say. An empty path was not given.
struct Options {
  std::vector<std::string> operands;
  std::string record;
  std::string graph;
  std::string debug_buffer;
  LinkOptions link;

  Format format = Format::kTable;
  std::string output;
  std::string junit;
  ReportOptions report;
  Selection selection;
  bool strict = false;
  std::vector<std::string> ignored_warnings;

  // events, diff and compile
  std::optional<By> by;
  std::optional<std::size_t> depth;
  bool fold = false;
  std::string tsv_path;
  bool compare_results = false;

  // diff
  Source base;
  Source changed;
  DiffOptions diff;

  // check
  std::string budget;
  std::string write_budget;
  std::optional<double> headroom;

  // tensors and compare
  std::string save;
  bool fail_on_nan = false;
  std::string against;
  std::string against_record;
  std::string against_debug_buffer;
  Tolerances tolerances;

  [[nodiscard]] Source source() const { return {operands, record}; }
  /// Null without --by. --depth and --fold imply --by module.
  [[nodiscard]] std::optional<RollUp> rollup() const;
};

}  // namespace etinspect
