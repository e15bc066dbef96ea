// A dump is found by its own header, in any log (see logged_base64.cpp). This file also reads what Arm's
// runner prints around it: the NPU's counters, and shell commands that would restore its files.
//
//   echo "BASE64" | base64 -d >debug_buffer.bin     optional, and before the dump
//   echo "BASE64" | base64 -d >etdump.bin
//   python3 ... --source_time_scale cycles ...
//
// A debug buffer has no header, so it is followed from its opening quote to its closing one. Release 0.6
// opens a payload with `<<<"\` and a line break instead. A terminal may stamp and wrap any line.
#include "load/log/console_log.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "load/log/log_text.h"
#include "load/log/logged_base64.h"
#include "load/log/pmu_counters.h"
#include "load/log/stamps.h"

namespace etinspect {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
/// How many characters, and how many lines, are searched for the rest of a wrapped line.
constexpr std::size_t kLookAhead = 600;
constexpr std::string_view kSessionStart = "Starting running";

/// Whether the terminal wrapped long lines, and whether it added its stamps (see stamps.h) first. With
/// `kAfterStamping` only the first piece of a wrapped line has a stamp; with `kBeforeStamping` every piece
/// has one.
enum class Wrapping { kUnwrapped, kAfterStamping, kBeforeStamping };

/// The base64 at the end of a line, which leaves out any stamp before it.
std::string_view trailing_base64(std::string_view line) {
  line = trim(line);
  if (line.ends_with('\\')) line.remove_suffix(1);
  std::size_t start = line.size();
  while (start > 0 && (is_base64_digit(line[start - 1]) || line[start - 1] == '=')) --start;
  return line.substr(start);
}

std::size_t find_opener(std::string_view line) {
  const std::size_t echo = line.find("echo \"");
  return echo != kNone ? echo : line.find("base64 -i -d <<<\"");
}

/// What follows the opening quote of a payload; null for any other line, such as an `echo` in a build's
/// output.
std::optional<std::string_view> opened_payload(std::string_view line) {
  const std::size_t opener = find_opener(line);
  if (opener == kNone) return std::nullopt;
  const std::string_view piece = line.substr(line.find('"', opener) + 1);
  const std::string_view quoted = before(piece, "\"");
  return trim(quoted).starts_with(trailing_base64(quoted)) ? std::optional(piece) : std::nullopt;
}

/// ExecuTorch logs "F [executorch:file.cpp:1 main()] ..." or "F 00:00:01.5 executorch:..." and aborts.
bool is_fatal(std::string_view line) {
  if (!contains(line, "executorch:")) return false;
  const std::vector<std::string_view> words = split(trim(before(line, "executorch:")), ' ');
  return words.size() >= 2 && after_last(words[words.size() - 2], "\"") == "F";
}

bool has_mean(const std::pair<const std::string, Counter>& entry) {
  return entry.second.per_inference.has_value();
}

/// Drops the counters whose line was cut by other output, since their totals may have lost digits. If any
/// event counter has a mean per inference, the runner printed a mean for every counter, so a counter without
/// one was cut.
void drop_cut_counters(std::map<std::string, Counter>& counters) {
  const auto is_event_with_mean = [&](const auto& entry) {
    return entry.first.starts_with("ethosu_pmu_cntr") && has_mean(entry);
  };
  if (std::ranges::any_of(counters, is_event_with_mean)) std::erase_if(counters, std::not_fn(has_mean));
}

std::optional<Unit> tick_unit_in(std::string_view tail) {
  constexpr std::string_view kFlag = "--source_time_scale";
  const std::size_t at = tail.find(kFlag);
  if (at == kNone) return std::nullopt;
  std::string_view rest = tail.substr(at + kFlag.size());
  consume(rest, "=");
  for (const Unit unit : {Unit::kCycles, Unit::kNs, Unit::kUs, Unit::kMs, Unit::kS}) {
    if (rest.starts_with(name_of(unit))) return unit;
  }
  return std::nullopt;
}

/// Reads a log that holds dumps. What is printed before a dump belongs to it.
class DumpLogReader {
 public:
  explicit DumpLogReader(const LogText& log) : log_(log) {
    if (find_opener(log.view()) == kNone) return;
    // Learns how the terminal stamps and wraps lines from the payloads, which the runner prints as single
    // long lines with no prefix.
    for (auto line = log.first_line(); line; line = log.line_after(*line)) {
      if (!opened_payload(*line)) continue;
      stamp_ = line->substr(0, find_opener(*line));
      wrapping_ = std::max(wrapping_, wrapping_of_payload(*line));
    }
  }

  std::vector<Dump> read() {
    for (auto line = log_.first_line(); line; line = log_.line_after(line_)) {
      line_ = *line;
      if (contains(line_, "#[RUN THIS]")) next_.lost_tick_unit = true;
      follow_sessions();
      read_counters();
      if (!read_quoted_payload()) read_unquoted_dump();
    }
    if (dumps_.empty()) return {};
    Dump& last = dumps_.back();
    // Some firmware prints its counters after the dump, so they are added to the last dump. A counter that
    // the dump already has stays in `next_`, and shows that a later session started.
    last.counters.merge(next_.counters);
    last.lost_session = lost_session_ || is_in_session_ || !next_.counters.empty() || next_.lost_tick_unit;
    for (Dump& dump : dumps_) drop_cut_counters(dump.counters);
    return std::move(dumps_);
  }

 private:
  [[nodiscard]] Wrapping wrapping_of_payload(std::string_view opening) const {
    std::string_view piece = trim(opened_payload(opening).value_or(""));
    LogText::Line next = opening;
    const auto advance = [&] {
      while (next && (next = log_.line_after(*next)) && trim(*next).empty()) {
      }
      return next.has_value();
    };
    if (piece == "\\" && advance()) piece = trim(*next);
    if (contains(piece, "\"") || piece.ends_with('\\') || !advance()) return Wrapping::kUnwrapped;
    const bool is_stamped = without_stamp(*next, stamp_).size() < next->size();
    return is_stamped ? Wrapping::kBeforeStamping : Wrapping::kAfterStamping;
  }

  /// Notices a session that never reaches its dump.
  void follow_sessions() {
    const bool starts_running = contains(line_, kSessionStart);
    lost_session_ |= is_fatal(line_) || (is_in_session_ && starts_running);
    is_in_session_ |= starts_running || (!opening_marker_.empty() && trim(line_) == opening_marker_);
  }

  void read_unquoted_dump() {
    std::optional<LoggedDump> found = read_logged_dump(log_, line_);
    if (!found) return;
    if (found->bytes.empty()) {
      // This base64 is no dump, so it is skipped. Its last line is read again, since that line may belong to
      // something else.
      if (found->last_line.data() > line_.data()) line_ = log_.line_before(found->last_line);
      return;
    }
    const std::string_view marker = trim(log_.line_before(line_));
    if (contains(lower(marker), "begin") || contains(lower(marker), "start")) opening_marker_ = marker;
    line_ = found->last_line;
    is_in_session_ = false;
    // Ignores an immediate repeat of the last dump, as printed by `set -x` or a second logger. With new
    // counters before it, the same dump is from a new session.
    if (!dumps_.empty() && dumps_.back().bytes.view() == found->bytes && next_.counters.empty()) return;
    add_dump(Bytes(std::move(found->bytes)), tail_from(found->rest_of_line));
  }

  void add_dump(Bytes bytes, std::string_view tail) {
    is_in_session_ = false;
    next_.bytes = std::move(bytes);
    next_.tick_unit = tick_unit_in(tail);
    next_.lost_tick_unit &= !next_.tick_unit && !contains(tail, "#[END]");
    dumps_.push_back(std::exchange(next_, {}));
  }

  bool read_quoted_payload() {
    const std::optional<std::string_view> opened = opened_payload(line_);
    if (!opened) return false;
    const std::string_view first_line = line_;
    stamp_ = line_.substr(0, find_opener(line_));
    std::string_view piece = *opened;
    std::string encoded(trailing_base64(before(piece, "\"")));
    while (!contains(piece, "\"")) {
      const LogText::Line next = log_.line_after(line_);
      if (!next || contains(*next, "echo \"")) break;
      line_ = *next;
      piece = without_stamp(line_, stamp_);
      encoded += trailing_base64(before(piece, "\""));
    }
    Bytes payload(decode_base64(std::exchange(encoded, {})).value_or(""));
    const std::string tail = tail_from(after_last(piece, "\""));
    // Ignores a shorter payload, such as the placeholder in a README's `echo "BASE64" | base64 -d
    // >etdump.bin`.
    constexpr std::size_t kLeastPayloadBytes = 16;
    if (contains(before(tail, "etdump.bin"), ">debug_buffer.bin")) {
      next_.debug_buffer = std::move(payload);
    } else if (kind_of(payload.view()) == FileKind::kDump || is_gzip(payload.view())) {
      if (is_prefixed_dump(payload.view()) && !is_whole_dump(payload.view())) {
        // Other output came between the quotes. Reads the payload again, using its declared size to pick its
        // pieces.
        std::optional<LoggedDump> found = read_logged_dump(log_, first_line);
        if (found && is_prefixed_dump(found->bytes) && is_whole_dump(found->bytes))
          payload = Bytes(std::move(found->bytes));
      }
      add_dump(std::move(payload), tail);
    } else if (contains(tail.substr(0, 24), ">etdump.bin") && payload.size() >= kLeastPayloadBytes) {
      fail("line {}: the text printed as etdump.bin is not an ETDump; the log lost its start",
           log_.number_of(first_line));
    }
    return true;
  }

  /// `start`, which ends the current line, and what follows up to the next payload, with no stamps or spaces.
  [[nodiscard]] std::string tail_from(std::string_view start) const {
    std::string text(start.substr(0, kLookAhead));
    LogText::Line line = log_.line_after(line_);
    for (std::size_t i = 1; i < kLookAhead && text.size() < kLookAhead && line && !contains(*line, "\"");
         ++i) {
      text += without_stamp(*line, stamp_).substr(0, kLookAhead);
      line = log_.line_after(*line);
    }
    std::erase(text, ' ');
    return text;
  }

  /// What may have been wrapped off the current line. Colours and stamps hide the terminal's width, so this
  /// can run on into the lines after.
  [[nodiscard]] std::string wrapped_rest() const {
    std::string rest;
    LogText::Line next = log_.line_after(line_);
    for (std::size_t i = 1; i < kLookAhead && rest.size() < kLookAhead && next; ++i) {
      const std::string_view line = trim(*next);
      const std::string_view piece = trim(without_stamp(*next, stamp_));
      if (wrapping_ == Wrapping::kAfterStamping && !piece.empty() && piece != line) break;
      rest += (wrapping_ == Wrapping::kAfterStamping ? line : piece).substr(0, kLookAhead);
      next = log_.line_after(*next);
    }
    return rest;
  }

  void read_counters() {
    const std::string_view line = trim(line_);
    if (line.empty()) return;
    const bool is_wrapped = wrapping_ != Wrapping::kUnwrapped;
    const std::string joined_lines = is_wrapped ? std::string(line) + wrapped_rest() : "";
    const std::string_view whole = is_wrapped ? joined_lines : line;
    if (const std::size_t at = whole.find(kPmuCounterPrefix); at < line.size()) {
      if (const auto counter = parse_pmu_counter(whole.substr(at), is_wrapped))
        next_.counters[counter->first] = counter->second;
    }
    if (const std::size_t at = whole.find("Events:"); at < line.size())
      name_pmu_events(whole.substr(at), next_.counters);
  }

  const LogText& log_;
  std::string_view line_;
  std::string_view stamp_;
  Wrapping wrapping_ = Wrapping::kUnwrapped;
  /// A firmware's own line before its dump, such as "--BEGIN--".
  std::string_view opening_marker_;
  bool is_in_session_ = false;
  bool lost_session_ = false;
  /// Collects what is printed before a dump.
  Dump next_;
  std::vector<Dump> dumps_;
};

/// Reads a log that holds counters and no dump. A session starts at "Starting running", or where a counter is
/// printed again.
class CounterLogReader {
 public:
  explicit CounterLogReader(const LogText& log)
      : log_(log), prints_means_(contains(log.view(), " per inference)")) {}

  std::vector<Dump> read() {
    for (auto line = log_.first_line(); line; line = log_.line_after(*line)) {
      // The runner announces a dump with "#[RUN THIS]", and this log has none.
      lost_session_ |=
          is_fatal(*line) || contains(*line, " failed at instruction ") || contains(*line, "#[RUN THIS]");
      if (contains(*line, kSessionStart)) {
        end_session();
        is_announced_ = true;
        inferences_ = parse_number<std::size_t>(before(trim(after_last(*line, kSessionStart)), " "));
      }
      if (const std::size_t at = line->find(kPmuCounterPrefix); at != kNone) read_counter(*line, at);
      if (const std::size_t at = line->find("Events:"); at != kNone)
        name_pmu_events(line->substr(at), session_.counters);
    }
    end_session();
    if (!sessions_.empty()) sessions_.back().lost_session = lost_session_;
    return std::move(sessions_);
  }

 private:
  void read_counter(std::string_view line, std::size_t at) {
    auto parsed = parse_pmu_counter(line.substr(at), false);
    if (!parsed) return;
    if (session_.counters.contains(parsed->first)) end_session();
    Counter& counter = parsed->second;
    if (!counter.per_inference) {
      // Drops a total that may have lost digits: the log prints means and this line has none, or the log ends
      // in this line, or the next line starts with more digits.
      if (prints_means_ || log_.is_cut(line) || goes_on_with_digits(line)) {
        lost_session_ = true;
        return;
      }
      if (inferences_ > 0U) counter.per_inference = counter.total / static_cast<double>(*inferences_);
    }
    session_.counters.insert(*parsed);
  }

  [[nodiscard]] bool goes_on_with_digits(std::string_view line) const {
    const std::string_view next = log_.line_after(line).value_or("");
    return all_digits(trim(before(next, "("))) ||
           all_digits(trim(before(without_shared_stamp(next, line), "(")));
  }

  void end_session() {
    lost_session_ |= std::exchange(is_announced_, false) && session_.counters.empty();
    if (!session_.counters.empty()) sessions_.push_back(std::exchange(session_, {}));
  }

  const LogText& log_;
  bool prints_means_;
  bool is_announced_ = false;
  bool lost_session_ = false;
  std::optional<std::size_t> inferences_;
  Dump session_;
  std::vector<Dump> sessions_;
};

}  // namespace

ConsoleLog read_console_log(const Bytes& file) {
  constexpr std::string_view kPmuHeading = "Ethos-U PMU report:";
  const LogText log(file, {kDumpMark, kGzipMark, "base64", "echo \"", kPmuCounterPrefix, kPmuHeading});
  ConsoleLog found;
  found.dumps = DumpLogReader(log).read();
  if (!found.dumps.empty()) return found;
  found.counter_sessions = CounterLogReader(log).read();
  found.has_pmu_report = contains(log.view(), std::string(kPmuHeading) + "\n");
  return found;
}

}  // namespace etinspect
