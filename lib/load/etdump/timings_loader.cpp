#include "load/etdump/timings_loader.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/lists.h"
#include "base/parallel.h"
#include "load/etdump/run_reader.h"
#include "load/etdump/stepped_runs.h"

namespace etinspect {
namespace {

/// Finds the layout that has a given name and set of events, and creates it if there is none.
class LayoutIndex {
 public:
  std::uint32_t find(Timings& timings, std::string_view name, const std::vector<Column>& columns) {
    std::vector<EventId> events = mapped(columns, &Column::event);
    std::ranges::sort(events);
    const auto next = static_cast<std::uint32_t>(timings.layouts.size());
    const auto [entry, is_new] = layouts_.try_emplace({std::string(name), std::move(events)}, next);
    if (is_new) {
      Layout& layout = timings.layouts.emplace_back(Layout{.name = std::string(name)});
      for (const Column& column : columns)
        layout.columns.push_back(
            {column.event, column.first_start, column.first_ticks, column.first_repeats});
    }
    const Layout& layout = timings.layouts[entry->second];
    column_of_.resize(timings.events.size());
    for (std::uint32_t i = 0; i < layout.columns.size(); ++i) column_of_[layout.columns[i].event] = i;
    return entry->second;
  }

  /// The event's column in the layout that `find` returned last.
  [[nodiscard]] std::uint32_t column_of(EventId event) const { return column_of_[event]; }

 private:
  std::map<std::pair<std::string, std::vector<EventId>>, std::uint32_t> layouts_;
  std::vector<std::uint32_t> column_of_;
};

class TimingsBuilder {
 public:
  /// `most_runs` bounds how many runs it will hold, those from `append` included.
  explicit TimingsBuilder(std::size_t most_runs) : most_runs_(most_runs) {}

  Timings& timings() { return timings_; }

  void add(Run run, const RunLog& log) {
    if (log.has_steps) return add_stepped(run, split_off_steps(log, timings_.events));
    if (timings_.runs.empty() || log.name != timings_.layouts[layout_].name ||
        !std::ranges::equal(log.occurrences, sequence_, {}, &Occurrence::event)) {
      choose_layout(log);
    }
    Layout& layout = timings_.layouts[layout_];
    run.layout = layout_;
    run.row = layout.rows++;
    // Growing thousands of columns step by step is slow, so room is reserved for a layout that has most of
    // the first few runs. Only one layout can qualify, which bounds the waste.
    constexpr std::size_t kRunsToJudgeBy = 8;
    if (timings_.runs.size() == kRunsToJudgeBy && layout.rows > kRunsToJudgeBy / 2) {
      for (Column& column : layout.columns) column.ticks.reserve(most_runs_);
    }
    for (const Occurrence& occurrence : log.occurrences) {
      add_to(layout.columns[index_.column_of(occurrence.event)], run.row, occurrence);
    }
    const bool first_with_values = layout.first_values.empty();
    for (const LoggedValue& value : log.values) {
      if (!value.instruction) continue;
      run.logged_intermediates = true;
      if (first_with_values) layout.first_values.try_emplace(*value.instruction, value.layout);
    }
    run.clock_stepped_back = log.clock_stepped_back;
    timings_.runs.push_back(run);
  }

  /// Adds runs that come after all those added so far.
  void append(Timings later) {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> layout_and_first_row;
    for (Layout& from : later.layouts) {
      for (Column& column : from.columns) {
        const Event& event = later.events[column.event];
        column.event = timings_.events.intern(event.name, event.naming, event.instruction);
      }
      const std::uint32_t found = index_.find(timings_, from.name, from.columns);
      Layout& layout = timings_.layouts[found];
      parallel_for(from.columns.size(),
                   worker_count(from.columns.size() * from.rows, 10 * kSamplesWorthAThread),
                   [&](std::size_t i) {
                     append_to(layout.columns[index_.column_of(from.columns[i].event)], from.columns[i]);
                   });
      if (layout.first_values.empty()) layout.first_values = std::move(from.first_values);
      layout_and_first_row.emplace_back(found, layout.rows);
      layout.rows += from.rows;
    }
    for (Run run : later.runs) {
      run.row += layout_and_first_row[run.layout].second;
      run.layout = layout_and_first_row[run.layout].first;
      timings_.runs.push_back(run);
    }
  }

 private:
  void add_stepped(Run run, const SteppedRun& parts) {
    run.part = Run::Part::kBeforeSteps;
    if (!parts.before.occurrences.empty()) add(run, parts.before);
    run.part = Run::Part::kSteps;
    if (!parts.steps.occurrences.empty()) add(run, parts.steps);
  }

  void choose_layout(const RunLog& log) {
    sequence_.clear();
    last_seen_in_.resize(timings_.events.size());
    const std::size_t stamp = timings_.runs.size() + 1;
    std::vector<Column> distinct;
    for (const Occurrence& occurrence : log.occurrences) {
      sequence_.push_back(occurrence.event);
      if (std::exchange(last_seen_in_[occurrence.event], stamp) != stamp) {
        distinct.push_back({occurrence.event, occurrence.start, occurrence.ticks});
      }
    }
    layout_ = index_.find(timings_, log.name, distinct);
  }

  static void add_to(Column& column, std::size_t row, const Occurrence& occurrence) {
    if (column.ticks.size() > row) {
      column.ticks[row] += occurrence.ticks;
      column.calls.resize(row + 1, 1);
      ++column.calls[row];
      if (row == 0) column.first_repeats.emplace_back(occurrence.start, occurrence.ticks);
      return;
    }
    column.ticks.push_back(occurrence.ticks);
    if (!occurrence.metadata.empty()) {
      column.metadata.resize(row);
      column.metadata.push_back(occurrence.metadata);
    }
  }

  static void append_to(Column& column, const Column& later) {
    const auto extend = [rows = column.ticks.size()](auto& values, const auto& more, auto filler) {
      if (more.empty()) return;
      values.resize(rows, filler);
      values.insert(values.end(), more.begin(), more.end());
    };
    extend(column.calls, later.calls, 1U);
    extend(column.metadata, later.metadata, std::string_view());
    extend(column.ticks, later.ticks, Ticks{0});
  }

  std::size_t most_runs_;
  Timings timings_;
  LayoutIndex index_;
  std::uint32_t layout_ = 0;
  std::vector<EventId> sequence_;
  std::vector<std::size_t> last_seen_in_;
};

}  // namespace

Timings load_timings(std::vector<Dump> dumps, const LoadProgress& progress, std::size_t workers) {
  std::vector<Run> runs;
  for (std::uint32_t dump = 0; dump < dumps.size(); ++dump) {
    // A session that printed only counters has no bytes, and no runs.
    if (dumps[dump].bytes.size() == 0 && !dumps[dump].counters.empty()) continue;
    const std::size_t count = count_runs(dumps[dump]);
    if (count == 0) fail("{}: holds no runs and no operator events; {}", dumps[dump].name, kTracerAdvice);
    for (std::uint32_t index = 0; index < count; ++index) runs.push_back({dump, index});
  }

  std::vector<TimingsBuilder> parts(workers, TimingsBuilder(runs.size() / workers + 1));
  parts.front() = TimingsBuilder(runs.size());
  std::vector<std::vector<std::uint32_t>> lost(workers);
  std::atomic<std::size_t> done = 0;
  parallel_for(parts.size(), parts.size(), [&](std::size_t part) {
    RunReader reader(parts[part].timings().events);
    const std::size_t end = runs.size() * (part + 1) / parts.size();
    for (std::size_t i = runs.size() * part / parts.size(); i < end; ++i) {
      const Dump& dump = dumps[runs[i].dump];
      const RunLog& log = reader.read(dump, runs[i].index);
      if (log.is_damaged) {
        lost[part].push_back(runs[i].dump);
      } else {
        parts[part].add(runs[i], log);
      }
      if (i + 1 < end && runs[i + 1].dump != runs[i].dump) dump.bytes.release_pages();
      if (progress) progress(static_cast<double>(++done) / static_cast<double>(runs.size()));
    }
  });
  for (std::size_t part = 1; part < parts.size(); ++part) parts[0].append(std::move(parts[part].timings()));
  Timings timings = std::move(parts[0].timings());
  for (const std::vector<std::uint32_t>& part : lost) {
    for (const std::uint32_t dump : part) ++dumps[dump].lost_runs;
  }
  for (const Dump& dump : dumps) {
    if (dump.lost_runs > 0 && dump.lost_runs == count_runs(dump))
      fail("{}: damaged: a part of every run is overwritten with zeros; copy it again", dump.name);
  }
  timings.dumps = std::move(dumps);
  return timings;
}

void revisit_runs(const Timings& timings, const std::vector<const Run*>& runs,
                  const std::function<void(std::size_t, const RunLog&)>& visit) {
  EventTable events = timings.events;
  RunReader reader(events);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const RunLog& log = reader.read(timings.dumps[runs[i]->dump], runs[i]->index);
    if (runs[i]->part == Run::Part::kWhole) {
      visit(i, log);
    } else {
      const SteppedRun parts = split_off_steps(log, events);
      visit(i, runs[i]->part == Run::Part::kSteps ? parts.steps : parts.before);
    }
  }
}

}  // namespace etinspect
