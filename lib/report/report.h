#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/units.h"
#include "base/warnings.h"

namespace etinspect {

/// Objects with the same fields in the same order.
using Rows = std::vector<Json>;

// What people read: a terminal's table, or Markdown.

enum class Style { kPlain, kBold, kDim, kAccent, kGood, kBad, kCaution };

struct Text {
  std::string text;
  Style style = Style::kPlain;
  /// In a cell, draws a bar of this length, from 0 to 1, instead of the text.
  std::optional<double> bar;
};
using Line = std::vector<Text>;

/// How a column gives way in a narrow terminal. Figures are right-aligned and never cut.
enum class Fit { kFigure, kWhole, kCutEnd, kCutStart };

struct TableColumn {
  std::string heading;
  Fit fit = Fit::kFigure;
  std::function<Text(const Json& row)> cell;
  /// The highest goes first when there is no room; 0 always stays.
  int expendable = 0;
  /// Other columns go before this one is cut to less.
  std::size_t readable_width = 22;
};

/// Explains a mark or a term under a table, if a row that is shown has `value` in `field`.
struct Footnote {
  std::string field;
  Json value;
  std::string text;
};

struct Table {
  std::vector<TableColumn> columns;
  Rows rows;
  /// How many rows show unless --top says otherwise; 0 for all.
  std::size_t default_top = 0;
  /// Fields that the last row adds up over the rows that are not shown.
  std::vector<std::string> summed_fields;
  std::vector<Footnote> footnotes;
};

struct Section {
  std::vector<Line> lead;
  Table table;
  std::vector<Line> notes;
};

// Pictures.

struct TimelineSpan {
  /// From `TimelineSink::define`.
  std::size_t kind = 0;
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  /// Arguments of this occurrence alone.
  Json arguments;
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

struct TestCase {
  enum class Result { kPassed, kFailed, kUndecided };
  std::string name;
  Result result = Result::kPassed;
  std::string message;
};

/// A command's result, ready for any format. Each view is built only if it is asked for, from an analysis
/// that must outlive the report. A view that makes no sense for the command stays empty.
struct Report {
  std::string command;
  Warnings warnings;
  /// The top-level JSON fields beside `rows`.
  std::function<Json()> head;
  std::function<Rows()> rows;
  /// The header of a CSV file that has no rows.
  std::vector<std::string> fields_when_empty;
  std::function<std::vector<Section>()> sections;
  std::function<void(TimelineSink&)> timeline;
  std::function<std::vector<Stack>()> stacks;
  std::function<Json()> page;
  std::vector<TestCase> tests;
};

/// What the user asked of any report.
struct ReportOptions {
  /// Null lets machine formats use ms, and tables whatever reads best.
  std::optional<Unit> unit;
  bool samples = false;
  bool stacks = false;
  /// Set when rows will be sorted or filtered, which would make nonsense of a tree's indentation.
  bool flat = false;
  /// From --top: how many rows will be kept, or 0 for all.
  std::optional<std::size_t> top;

  /// The most rows that a table of `default_top` can show, so that the rest need not be worked out.
  [[nodiscard]] std::size_t rows_shown(std::size_t default_top) const {
    return flat || top == 0U ? SIZE_MAX : top.value_or(default_top + 1);
  }
};

}  // namespace etinspect
