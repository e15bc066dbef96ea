#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/outcome.h"
#include "table/table.h"

namespace etinspect {

struct TimelineSpan {
  /// From `TimelineSink::define`.
  std::size_t kind = 0;
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  /// Arguments of this occurrence alone.
  Json arguments;
  /// How many spans it lies in.
  std::size_t depth = 0;
};

/// Takes a timeline piece by piece, so that it never has to be in memory whole.
class TimelineSink {
 public:
  virtual ~TimelineSink() = default;
  /// Registers what all occurrences of an event share.
  virtual std::size_t define(const std::string& name, std::string_view category, const Json& arguments) = 0;
  /// Parents come before their children.
  virtual void add(const std::string& process, const std::string& track, std::span<TimelineSpan> spans) = 0;
};

struct Stack {
  std::vector<std::string> frames;
  double weight = 0;
};

/// Call stacks with several measures each, as in a pprof profile.
struct SampleSet {
  struct Measure {
    std::string name;
    std::string unit;
  };
  struct Frame {
    std::string name;
    /// Empty if it has no source line.
    std::string file;
    int line = 0;
  };
  struct Sample {
    /// Outermost first.
    std::vector<Frame> frames;
    /// One for each measure.
    std::vector<double> values;
    Keyed<std::string> labels;
  };

  std::vector<Measure> measures;
  /// The index of the measure that a viewer shows first.
  std::size_t leading_measure = 0;
  std::vector<Sample> samples;
  std::vector<std::string> comments;
};

struct TestCase {
  std::string name;
  Outcome result = Outcome::kPassed;
  std::string message;
};

inline void add_failed_run(const std::optional<std::string>& description, std::vector<TestCase>& tests) {
  if (description) tests.push_back({"every run completes", Outcome::kFailed, *description});
}

/// A command's result, ready for any format. Each view is built only if it is asked for, from an analysis
/// that must outlive the report. A view that makes no sense for the command stays empty.
struct Report {
  std::string command;
  Diagnostics diagnostics;
  /// Computes the notes that need a pass over the times, such as disturbed runs. `notes()` includes them;
  /// terminal output has them in its `sections` already.
  std::function<Diagnostics()> notes_on_figures;
  /// One row: the top-level JSON fields beside `rows`.
  Sheet head;
  std::function<Sheet()> rows;
  /// Options that the report implies, such as "--by module". They switch on the fields that `Fields::with`
  /// ties to them.
  std::vector<std::string> options;
  std::function<std::vector<Section>()> sections;
  std::function<void(TimelineSink&)> timeline;
  std::function<std::vector<Stack>()> stacks;
  std::function<SampleSet()> samples;
  /// Adds what the HTML page draws to the top-level fields.
  std::function<void(Json&)> page;
  std::vector<TestCase> tests;
  /// Whether `rows` leaves out layers that were timed in GPU time or NPU cycles. `head` lists those.
  std::function<bool()> omits_own_clock;
  TableLink table_link;
  /// The heading of its Markdown, which is posted as a pull-request comment; empty for none.
  std::string title;

  [[nodiscard]] std::vector<Diagnostic> notes() const;
};

/// The notes among `diagnostics`, as lines for under a table.
std::vector<Line> note_lines(const Diagnostics& diagnostics);
/// Puts the report's notes under its last table.
Report with_notes_shown(Report report);

/// All the top-level JSON fields but `rows`.
Json head_json(const Report& report, const View& view);

/// What the user asked of any report.
struct ReportOptions {
  /// Null lets machine formats use ms, and tables whatever reads best.
  std::optional<Unit> unit;
  /// Set when rows will be sorted or filtered, which would make nonsense of a tree's indentation.
  bool flat = false;
  /// From --top: how many rows will be kept, or 0 for all.
  std::optional<std::size_t> top;
  /// From --own-clock: the rows are the layers that backends timed themselves, in GPU time or NPU cycles.
  bool own_clock = false;
};

/// The JSON Schema of one form of a report, which is schemas/`name`.schema.json.
struct ReportSchema {
  std::string_view name;
  Json content;
};

ReportSchema report_schema(std::string_view name, std::string_view command, std::span<const Field> head,
                           std::span<const Field> row);

template <typename Head, typename Row>
ReportSchema report_schema(std::string_view name, std::string_view command) {
  return report_schema(name, command, fields_of<Head>(), fields_of<Row>());
}

}  // namespace etinspect
