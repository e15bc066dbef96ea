#include "format/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ostream>

#include "base/error.h"

namespace etinspect {
namespace {

/// The members of `object` without its braces, and with a comma in front if `follows_others`.
std::string members_text(const Json& object, bool follows_others) {
  if (object.empty()) return {};
  const std::string text = json_text(object);
  return (follows_others ? "," : "") + text.substr(1, text.size() - 2);
}

class TraceWriter : public TimelineSink {
 public:
  explicit TraceWriter(std::ostream& out) : out_(out) {
    append(R"({"displayTimeUnit":"ns","traceEvents":[)");
  }

  std::size_t define(const std::string& name, std::string_view category, const Json& arguments) override {
    kinds_.push_back({fmt::format(R"(,"name":{},"cat":"{}","args":{{{})", json_text(name), category,
                                  members_text(arguments, false)),
                      !arguments.empty()});
    return kinds_.size() - 1;
  }

  void add(const std::string& process, const std::string& track, std::span<TimelineSpan> spans) override {
    const auto [entry, is_new] = processes_.try_emplace(process, processes_.size() + 1);
    const std::size_t pid = entry->second;
    if (is_new) name("process_name", pid, 0, process);
    std::vector<Lane>& lanes = tracks_[{pid, track}];
    const auto outer_first = [](const TimelineSpan& span) {
      return std::pair(span.start_ns, -span.duration_ns);
    };
    if (!std::ranges::is_sorted(spans, {}, outer_first)) std::ranges::stable_sort(spans, {}, outer_first);
    for (const TimelineSpan& span : spans) {
      auto lane = std::ranges::find_if(lanes, [&](Lane& each) { return each.try_add(span); });
      if (lane == lanes.end()) {
        constexpr std::size_t kMostLanes = 256;
        if (lanes.size() < kMostLanes) {
          name("thread_name", pid, ++threads_,
               lanes.empty() ? track : fmt::format("{}, overlapping {}", track, lanes.size()));
          lanes.push_back({fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":)", pid, threads_)});
        }
        (lane = lanes.end() - 1)->try_add(span);
      }
      write_span(*lane, span);
    }
  }

  void finish() {
    append("\n]}\n");
    flush();
  }

 private:
  struct Kind {
    std::string text;
    bool has_arguments;
  };

  /// Viewers drop a span that overlaps another without lying inside it, so such a span gets another lane.
  struct Lane {
    std::string opening;
    std::int64_t last_start = 0;
    std::vector<std::int64_t> open_ends;
    std::size_t last_depth = 0;

    /// Adds the span, unless it would overlap one of the lane's spans without nesting in it.
    bool try_add(const TimelineSpan& span) {
      if (span.start_ns < last_start) return false;
      while (!open_ends.empty() && open_ends.back() <= span.start_ns) open_ends.pop_back();
      // A span of no length would be drawn inside a sibling that starts with it.
      if (span.duration_ns == 0 && span.start_ns == last_start && !open_ends.empty() && span.depth > 0 &&
          span.depth <= last_depth)
        return false;
      last_start = span.start_ns;
      const std::int64_t end = span.start_ns + span.duration_ns;
      if (!open_ends.empty() && end > open_ends.back()) return false;
      open_ends.push_back(end);
      if (span.duration_ns > 0) last_depth = span.depth;
      if (span.duration_ns == 0 && span.depth <= last_depth) last_depth = 0;
      return true;
    }
  };

  void append(std::string_view text) { buffer_.append(text); }
  void start_event() { append(std::exchange(has_events_, true) ? ",\n" : "\n"); }

  void append_microseconds(std::int64_t nanoseconds) {
    const fmt::format_int whole(nanoseconds / 1000);
    const fmt::format_int padded(nanoseconds % 1000 + 1000);
    buffer_.append(whole.data(), whole.size()).append(1, '.').append(padded.data() + 1, 3);
  }

  void name(std::string_view what, std::size_t pid, std::size_t tid, const std::string& text) {
    start_event();
    append(fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"name":{}}}}})", pid, tid, what,
                       json_text(text)));
  }

  void write_span(const Lane& lane, const TimelineSpan& span) {
    constexpr std::size_t kFlushAt = 1 << 16;
    start_event();
    append(lane.opening);
    append_microseconds(span.start_ns);
    append(R"(,"dur":)");
    append_microseconds(span.duration_ns);
    append(kinds_[span.kind].text);
    if (!span.arguments.is_null()) append(members_text(span.arguments, kinds_[span.kind].has_arguments));
    append("}}");
    if (buffer_.size() >= kFlushAt) flush();
  }

  void flush() {
    if (!(out_ << buffer_)) fail("the trace could not be written to its end; is the disk full?");
    buffer_.clear();
  }

  std::ostream& out_;
  std::string buffer_;
  bool has_events_ = false;
  std::vector<Kind> kinds_;
  std::map<std::string, std::size_t> processes_;
  std::map<std::pair<std::size_t, std::string>, std::vector<Lane>> tracks_;
  /// Thread ids start above every process id, since viewers label a thread with tid == pid as the main one.
  std::size_t threads_ = 1'000'000;
};

}  // namespace

void write_trace(std::ostream& out, const Report& report) {
  TraceWriter writer(out);
  report.timeline(writer);
  writer.finish();
}

}  // namespace etinspect
