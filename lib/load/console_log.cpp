// The runner prints shell commands that would restore its files:
//
//   echo "BASE64" | base64 -d >debug_buffer.bin     optional, and before the dump
//   echo "BASE64" | base64 -d >etdump.bin
//   python3 ... --source_time_scale cycles ...
//
// Release 0.6 opens the payload with `<<<"\` and a line break instead. A terminal may stamp, colour and
// wrap any line, so a payload is followed from its opening quote to its closing one, and told by content.
#include "load/console_log.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "load/encodings.h"
#include "load/file_kind.h"

namespace etinspect {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::string without_terminal_codes(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\x1b' && text.substr(at + 1).starts_with('[')) {
      at += 2;
      while (at < text.size() && text[at] >= ' ' && text[at] < '@') ++at;
    } else if (text[at] != '\0') {
      plain += text[at];
    }
  }
  return plain;
}

/// Takes off a start that has the form of `stamp`, whatever its digits.
std::string_view without_stamp(std::string_view line, std::string_view stamp) {
  const auto alike = [](char a, char b) {
    return a == b || ((is_digit(a) || a == ' ') && (is_digit(b) || b == ' '));
  };
  stamp = stamp.substr(0, stamp.find_last_not_of(' ') + 1);
  if (line.size() < stamp.size() || !std::ranges::equal(stamp, line.substr(0, stamp.size()), alike))
    return line;
  return line.substr(stamp.size());
}

/// The base64 at the end of a continuation line, which is after any stamp of another form.
std::string_view trailing_base64(std::string_view line) {
  line = trim(line);
  if (line.ends_with('\\')) line.remove_suffix(1);
  std::size_t start = line.size();
  while (start > 0 && (is_base64_digit(line[start - 1]) || line[start - 1] == '=')) --start;
  return line.substr(start);
}

class LogReader {
 public:
  explicit LogReader(std::string_view text) : lines_(split_lines(text)) {}

  std::vector<Dump> read() {
    for (; at_ < lines_.size(); ++at_) {
      read_counter(lines_[at_]);
      read_counter_names(lines_[at_]);
      read_payload();
    }
    if (!dumps_.empty()) dumps_.back().counters.merge(next_.counters);
    return std::move(dumps_);
  }

 private:
  void read_payload() {
    const std::string_view line = lines_[at_];
    const std::size_t echo = line.find("echo \"");
    const std::size_t opener = echo != kNone ? echo : line.find("base64 -i -d <<<\"");
    if (opener == kNone) return;
    stamp_ = line.substr(0, opener);
    std::string_view piece = line.substr(line.find('"', opener) + 1);
    // Some other `echo`, in a log that also holds a build's output.
    if (!trim(before(piece, "\"")).starts_with(trailing_base64(before(piece, "\"")))) return;

    const std::size_t first_line = at_ + 1;
    std::string encoded(trailing_base64(before(piece, "\"")));
    while (!contains(piece, "\"") && at_ + 1 < lines_.size() && !contains(lines_[at_ + 1], "echo \"")) {
      piece = without_stamp(lines_[++at_], stamp_);
      encoded += trailing_base64(before(piece, "\""));
    }
    Bytes payload(decode_base64(encoded).value_or(""));
    const std::string tail = unwrapped(after_last(piece, "\""));
    if (contains(before(tail, "etdump.bin"), ">debug_buffer.bin")) {
      next_.debug_buffer = std::move(payload);
    } else if (kind_of(payload.view()) == FileKind::kDump || is_gzip(payload.view())) {
      next_.bytes = std::move(payload);
      next_.tick_unit = tick_unit_in(tail);
      dumps_.push_back(std::exchange(next_, {}));
    } else if (contains(tail.substr(0, 24), ">etdump.bin")) {
      fail("line {}: the text printed as etdump.bin is not an ETDump; the log lost its start", first_line);
    }
  }

  /// `start` and what follows it up to the next payload, with no stamps, breaks or spaces.
  [[nodiscard]] std::string unwrapped(std::string_view start) const {
    constexpr std::size_t kLongestTail = 600;
    std::string text(start.substr(0, kLongestTail));
    const std::size_t end = std::min(lines_.size(), at_ + kLongestTail);
    for (std::size_t i = at_ + 1; i < end && text.size() < kLongestTail && !contains(lines_[i], "\""); ++i) {
      text += without_stamp(lines_[i], stamp_).substr(0, kLongestTail);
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

  /// "ethosu_pmu_cycle_cntr : 6000 (600.00 per inference)"
  void read_counter(std::string_view line) {
    const std::size_t start = line.find("ethosu_pmu_");
    const std::size_t colon = line.find(':', start);
    if (start == kNone || colon == kNone) return;
    const std::string_view name = trim(line.substr(start, colon - start));
    const std::string_view figures = trim(line.substr(colon + 1));
    const auto total = parse_number<std::uint64_t>(before(figures, " "));
    if (!total || contains(name, " ")) return;
    Counter counter{static_cast<double>(*total)};
    if (contains(figures, "per inference")) {
      const auto mean = parse_number<double>(before(after_last(figures, "("), " "));
      if (mean && std::isfinite(*mean)) counter.per_inference = mean;
    }
    next_.counters[std::string(name)] = counter;
  }

  /// "Ethos-U PMU Events:[A, B]" says what ethosu_pmu_cntr0 and ethosu_pmu_cntr1 counted.
  void read_counter_names(std::string_view line) {
    constexpr std::string_view kMark = "Ethos-U PMU Events:";
    if (!contains(line, kMark)) return;
    int index = 0;
    for (const std::string_view name : split(before(after_last(after_last(line, kMark), "["), "]"), ',')) {
      const auto numbered = next_.counters.find(fmt::format("ethosu_pmu_cntr{}", index++));
      if (numbered != next_.counters.end()) next_.counters[std::string(trim(name))] = numbered->second;
    }
  }

  std::vector<std::string_view> lines_;
  std::size_t at_ = 0;
  std::string_view stamp_;
  /// Collects what is printed before a dump.
  Dump next_;
  std::vector<Dump> dumps_;
};

}  // namespace

std::vector<Dump> read_console_log(std::string_view text) {
  if (!contains(text, "base64") && !contains(text, "echo \"")) return {};
  const std::string plain = without_terminal_codes(text);
  return LogReader(plain).read();
}

}  // namespace etinspect
