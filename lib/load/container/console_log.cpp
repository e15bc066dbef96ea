// A dump is found by its own header, in any log (see logged_base64.cpp). What is read here beside it is what
// Arm's runner adds: the NPU's counters, and shell commands that would restore its files.
//
//   echo "BASE64" | base64 -d >debug_buffer.bin     optional, and before the dump
//   echo "BASE64" | base64 -d >etdump.bin
//   python3 ... --source_time_scale cycles ...
//
// A debug buffer has no header, so it is followed from its opening quote to its closing one. Release 0.6
// opens a payload with `<<<"\` and a line break instead. A terminal may stamp, colour and wrap any line.
#include "load/container/console_log.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "load/container/logged_base64.h"

namespace etinspect {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// The base64 at the end of a continuation line, which is after any stamp of another form.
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

/// What follows the opening quote of a payload; null for any other line, such as an `echo` of a build's.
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

/// A total alone, where the event counters also give a mean, was cut by other output, and is only its first
/// digits.
void drop_cut_counters(std::map<std::string, Counter>& counters) {
  const auto has_mean = [](const auto& entry) { return entry.second.per_inference.has_value(); };
  const auto is_event_with_mean = [&](const auto& entry) {
    return entry.first.starts_with("ethosu_pmu_cntr") && has_mean(entry);
  };
  if (std::ranges::any_of(counters, is_event_with_mean)) std::erase_if(counters, std::not_fn(has_mean));
}

class LogReader {
 public:
  explicit LogReader(std::string_view text) : lines_(text) {
    // The runner prints a payload as one long line with no prefix, so it shows what the terminal does.
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (!opened_payload(lines_[i])) continue;
      stamp_ = lines_[i].substr(0, find_opener(lines_[i]));
      wrapping_ = std::max(wrapping_, wrapping_of_payload(i));
    }
  }

  std::vector<Dump> read() {
    for (; at_ < lines_.size(); ++at_) {
      if (contains(lines_[at_], "#[RUN THIS]")) next_.lost_tick_unit = true;
      follow_sessions();
      read_counters();
      if (!read_quoted_payload()) read_unquoted_dump();
    }
    if (dumps_.empty()) return {};
    Dump& last = dumps_.back();
    // Counters that the last dump already has are those of a later session.
    last.counters.merge(next_.counters);
    last.lost_session = lost_session_ || is_in_session_ || !next_.counters.empty() || next_.lost_tick_unit;
    for (Dump& dump : dumps_) drop_cut_counters(dump.counters);
    return std::move(dumps_);
  }

 private:
  [[nodiscard]] Wrapping wrapping_of_payload(std::size_t opening) const {
    std::string_view piece = trim(opened_payload(lines_[opening]).value_or(""));
    std::size_t next = opening;
    const auto advance = [&] {
      while (++next < lines_.size() && trim(lines_[next]).empty()) {
      }
      return next < lines_.size();
    };
    if (piece == "\\" && advance()) piece = trim(lines_[next]);
    if (contains(piece, "\"") || piece.ends_with('\\') || !advance()) return Wrapping::kNone;
    const bool is_stamped = lines_.without_stamp(next, stamp_).size() < lines_[next].size();
    return is_stamped ? Wrapping::kBeforeStamping : Wrapping::kAfterStamping;
  }

  /// Notices a session that never reaches its dump.
  void follow_sessions() {
    const std::string_view line = trim(lines_[at_]);
    const bool starts_running = contains(line, "Starting running");
    lost_session_ |= is_fatal(line) || (is_in_session_ && starts_running);
    is_in_session_ |= starts_running || (!opening_marker_.empty() && line == opening_marker_);
  }

  void read_unquoted_dump() {
    const std::string_view line_before = at_ > 0 ? trim(lines_[at_ - 1]) : "";
    std::optional<LoggedDump> found = read_logged_dump(lines_, at_);
    if (!found) return;
    // The line that ends other base64 may be no part of it.
    at_ = std::max(at_, found->last_line - (found->bytes.empty() && found->last_line > 0 ? 1 : 0));
    if (found->bytes.empty()) return;
    if (contains(lower(line_before), "begin") || contains(lower(line_before), "start"))
      opening_marker_ = line_before;
    is_in_session_ = false;
    // A shell's trace, or a second logger, repeats what was printed.
    if (!dumps_.empty() && dumps_.back().bytes.view() == found->bytes) return;
    add_dump(Bytes(std::move(found->bytes)), unwrapped(lines_[at_].substr(found->end_column)));
  }

  void add_dump(Bytes bytes, std::string_view tail) {
    is_in_session_ = false;
    next_.bytes = std::move(bytes);
    next_.tick_unit = tick_unit_in(tail);
    next_.lost_tick_unit &= !next_.tick_unit && !contains(tail, "#[END]");
    dumps_.push_back(std::exchange(next_, {}));
  }

  bool read_quoted_payload() {
    const std::optional<std::string_view> opened = opened_payload(lines_[at_]);
    if (!opened) return false;
    std::string_view piece = *opened;
    stamp_ = lines_[at_].substr(0, find_opener(lines_[at_]));
    const std::size_t first_line = at_ + 1;
    std::string encoded(trailing_base64(before(piece, "\"")));
    while (!contains(piece, "\"") && at_ + 1 < lines_.size() && !contains(lines_[at_ + 1], "echo \"")) {
      piece = lines_.without_stamp(++at_, stamp_);
      encoded += trailing_base64(before(piece, "\""));
    }
    Bytes payload(decode_base64(encoded).value_or(""));
    const std::string tail = unwrapped(after_last(piece, "\""));
    if (contains(before(tail, "etdump.bin"), ">debug_buffer.bin")) {
      next_.debug_buffer = std::move(payload);
    } else if (kind_of(payload.view()) == FileKind::kDump || is_gzip(payload.view())) {
      if (is_prefixed_dump(payload.view()) && !is_whole_dump(payload.view())) {
        // Other output came between the quotes, and the dump's size may tell it apart.
        std::optional<LoggedDump> found = read_logged_dump(lines_, first_line - 1);
        if (found && is_prefixed_dump(found->bytes) && is_whole_dump(found->bytes))
          payload = Bytes(std::move(found->bytes));
      }
      add_dump(std::move(payload), tail);
    } else if (contains(tail.substr(0, 24), ">etdump.bin")) {
      fail("line {}: the text printed as etdump.bin is not an ETDump; the log lost its start", first_line);
    }
    return true;
  }

  /// `start` and what follows it up to the next payload, with no stamps, breaks or spaces.
  [[nodiscard]] std::string unwrapped(std::string_view start) const {
    constexpr std::size_t kLongestTail = 600;
    std::string text(start.substr(0, kLongestTail));
    const std::size_t end = std::min(lines_.size(), at_ + kLongestTail);
    for (std::size_t i = at_ + 1; i < end && text.size() < kLongestTail && !contains(lines_[i], "\""); ++i) {
      text += lines_.without_stamp(i, stamp_).substr(0, kLongestTail);
    }
    std::erase(text, ' ');
    return text;
  }

  static std::optional<Unit> tick_unit_in(std::string_view tail) {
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

  /// What starts in the current line may go on in the pieces that were wrapped off it.
  void read_counters() {
    const std::string_view line = trim(lines_[at_]);
    const std::string whole = std::string(line) + lines_.continuation(at_, stamp_, wrapping_);
    if (const std::size_t at = whole.find("ethosu_pmu_"); at < line.size())
      read_counter(std::string_view(whole).substr(at));
    if (const std::size_t at = whole.find("Events:"); at < line.size())
      read_counter_names(std::string_view(whole).substr(at));
  }

  /// "ethosu_pmu_cycle_cntr : 6000 (600.00 per inference)"
  void read_counter(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == kNone) return;
    const std::string_view name = trim(text.substr(0, colon));
    std::string_view figures = trim(text.substr(colon + 1));
    const std::string_view digits = figures.substr(0, figures.find_first_not_of("0123456789"));
    const auto total = parse_number<std::uint64_t>(digits);
    // Other output can cut in, as in "60[wdt] fed". In a wrapped log it is as likely the next line.
    const bool is_whole =
        wrapping_ != Wrapping::kNone || contains(" \t(,;", figures.substr(digits.size(), 1));
    figures = trim(figures.substr(digits.size()));
    const bool is_name = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == kNone;
    if (!total || !is_name || !is_whole || figures.starts_with('x') || figures.starts_with('.')) return;
    Counter counter{static_cast<double>(*total)};
    if (consume(figures, "(") && contains(figures, "inference")) {
      const auto mean = parse_number<double>(trim(before(figures, "per")));
      if (mean && std::isfinite(*mean)) counter.per_inference = mean;
    }
    next_.counters[std::string(name)] = counter;
  }

  /// "Ethos-U PMU Events:[A, B]" says what ethosu_pmu_cntr0 and ethosu_pmu_cntr1 counted.
  void read_counter_names(std::string_view text) {
    if (!trim(after_last(before(text, "["), "Events:")).empty() || !contains(text, "]")) return;
    int index = 0;
    for (const std::string_view name : split(after_last(before(text, "]"), "["), ',')) {
      const auto numbered = next_.counters.find(fmt::format("ethosu_pmu_cntr{}", index++));
      if (numbered != next_.counters.end()) next_.counters[std::string(trim(name))] = numbered->second;
    }
  }

  LogLines lines_;
  std::size_t at_ = 0;
  std::string_view stamp_;
  Wrapping wrapping_ = Wrapping::kNone;
  /// A firmware's own line before its dump, such as "--BEGIN--".
  std::string_view opening_marker_;
  bool is_in_session_ = false;
  bool lost_session_ = false;
  /// Collects what is printed before a dump.
  Dump next_;
  std::vector<Dump> dumps_;
};

}  // namespace

std::vector<Dump> read_console_log(std::string_view text) {
  const bool is_journal = contains(text, "\"MESSAGE\"");
  if (!contains(text, "base64") && !contains(text, "echo \"") && !may_hold_logged_dump(text) && !is_journal)
    return {};
  return LogReader(text).read();
}

}  // namespace etinspect
