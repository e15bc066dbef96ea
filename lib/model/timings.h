// The times of ETDumps, stored by column. Runs that logged the same events share a `Layout`, which is a table
// with a column for each event and a row for each run.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/units.h"
#include "model/event.h"

namespace etinspect {

struct Recording;

/// A hardware counter that a console log printed.
struct Counter {
  double total = 0;
  /// Older runners print only the total.
  std::optional<double> per_inference;
};

/// What a language model's runner printed about one prompt and its answer.
struct Generation {
  std::size_t prompt_tokens = 0;
  std::size_t decode_steps = 0;

  /// Times that the runner measured itself, so they include sampling and tokenizing.
  struct Times {
    double first_token_ms = 0;
    double prefill_ms = 0;
    double decode_ms = 0;
  };
  std::optional<Times> times;
};

/// One ETDump, and what came with it: a debug buffer, a console log's counters, a recording.json.
struct Dump {
  /// The file, for messages; with a number when it holds several dumps.
  std::string name;
  /// The flatbuffer, without its size prefix.
  Bytes bytes;
  std::optional<Bytes> debug_buffer;
  std::optional<Unit> tick_unit;
  bool is_from_log = false;
  /// The dump's console log is cut off before the line that gives `tick_unit`.
  bool lost_tick_unit = false;
  /// In the dump's console log, some session of the runner ends before it prints its dump.
  bool lost_session = false;
  /// Runs that were left out because a part of them was overwritten with zeros.
  std::size_t lost_runs = 0;
  std::map<std::string, Counter> counters;
  std::vector<Generation> generations;
  /// What the recording.json in its folder says; null without one. A folder's dumps share it.
  std::shared_ptr<const Recording> recording;
  /// It is from a recording's cold/ folder, and holds a process's load and warm-up.
  bool is_cold = false;
};

/// One event's times in each run of a layout.
struct Column {
  EventId event = 0;
  /// The first occurrence, which shows whether a backend logs on the runtime's clock.
  Ticks first_start = 0;
  Ticks first_ticks = 0;
  /// The start and the ticks of that run's other occurrences.
  std::vector<std::pair<Ticks, Ticks>> first_repeats;
  /// Per run, summed over the occurrences.
  std::vector<Ticks> ticks;
  /// Per run. Either list may be shorter than `ticks`: a run past its end had one call, or no metadata.
  std::vector<std::uint32_t> calls;
  std::vector<std::string_view> metadata;

  [[nodiscard]] std::uint32_t calls_in(std::size_t row) const { return row < calls.size() ? calls[row] : 1; }
  [[nodiscard]] std::string_view metadata_in(std::size_t row) const {
    return row < metadata.size() ? metadata[row] : std::string_view();
  }
};

/// The runs that share a name and a set of events.
struct Layout {
  std::string name;
  /// In the order in which the events first ended.
  std::vector<Column> columns;
  std::uint32_t rows = 0;
  /// The first value that each instruction logged, where values were logged.
  std::map<InstructionId, TensorLayout> first_values;
};

struct Run {
  std::uint32_t dump = 0;
  /// Its position in the dump.
  std::uint32_t index = 0;
  std::uint32_t layout = 0;
  /// The index of this run's entry in each of the layout's columns.
  std::uint32_t row = 0;
  /// `Method::step` starts no run of its own, so its events are appended to the previous run. Such a run is
  /// split in two: what came before the steps, and the steps.
  enum class Part : std::uint8_t { kWhole, kBeforeSteps, kSteps } part = Part::kWhole;
  bool logged_intermediates = false;
  bool clock_stepped_back = false;
};

inline constexpr std::string_view kTracerAdvice =
    "build ExecuTorch with -DEXECUTORCH_ENABLE_EVENT_TRACER=ON, which defines ET_EVENT_TRACER_ENABLED";

inline constexpr std::string_view kLoadBlock = "Default";
inline constexpr std::string_view kInferenceBlock = "Execute";

/// The times of one or more dumps.
struct Timings {
  std::vector<Dump> dumps;
  EventTable events;
  std::vector<Layout> layouts;
  /// In the order of the dumps.
  std::vector<Run> runs;

  [[nodiscard]] bool is_execute_call(const Run& run) const {
    return layouts[run.layout].name == kInferenceBlock && run.part != Run::Part::kSteps;
  }
};

}  // namespace etinspect
