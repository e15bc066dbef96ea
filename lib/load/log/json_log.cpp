// Docker stores {"log": "LINE\n", "stream": ..., "time": ...}, journald {"MESSAGE": "LINE", ...}, and a test
// harness whatever it likes, such as {"stdout": "ALL THE LINES"}. No layout is known here. Each string
// becomes a line, and one rule keeps the other fields from landing between the pieces of a dump:
//
//   A key holds the program's output if any of its strings starts some base64 payload or has a line break.
//   Under all other keys, single words (ids, levels, times) are dropped, and sentences wait until the next
//   payload starts or the log ends.
//
// The strings are read straight from the text. A parsed tree would take several times the log's size.
#include "load/log/json_log.h"

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "load/log/escapes.h"
#include "load/log/logged_base64.h"

namespace etinspect {
namespace {

/// Docker cuts a longer line into strings of this size, and only the last one ends in a line break.
constexpr std::size_t kDockerPieceBytes = 16384;

/// The JSON object or array that starts `text`, going by its brackets and characters; empty if there is none.
std::string_view leading_json(std::string_view text) {
  constexpr int kDeepest = 32;
  constexpr std::string_view kOutsideStrings = " \t\r\n,:0123456789+-.eEtruefalsnNIiy";
  // "[12.5]" is a timestamp.
  const bool is_stamp = text.starts_with('[') && trim(text.substr(1, 80)).find_first_of("{\"") != 0;
  if (is_stamp || (!text.starts_with('{') && !text.starts_with('['))) return {};
  int depth = 0;
  std::size_t line_end = 0;
  for (std::size_t at = 0; at < text.size() && depth < kDeepest; ++at) {
    if (text[at] == '"') {
      if (line_end <= at) line_end = at + before(text.substr(at), "\n").size();
      at = skip_json_string(text.substr(0, line_end + 1), at) - 1;
      if (at == line_end) break;
    } else if (text[at] == '{' || text[at] == '[') {
      ++depth;
    } else if (text[at] == '}' || text[at] == ']') {
      if (--depth == 0) return text.substr(0, at + 1);
    } else if (kOutsideStrings.find(text[at]) == std::string_view::npos) {
      break;
    }
  }
  return {};
}

/// Calls `on_json` for each JSON value that has its lines to itself, and `on_line` for every other line.
template <typename OnJson, typename OnLine>
void split_into_json_and_lines(std::string_view log, OnJson on_json, OnLine on_line) {
  // A crash leaves NULs in a file, and a JSON text sequence has a separator before each value.
  constexpr std::string_view kFiller("\0\x1e \t", 4);
  while (!log.empty()) {
    const std::string_view line = log.substr(0, before(log, "\n").size() + 1);
    const std::size_t start = std::min(line.find_first_not_of(kFiller), line.size());
    const std::string_view json = leading_json(log.substr(start));
    const std::size_t end = start + json.size();
    // JSON that merely starts a line may be a stamp, such as {"board": 1} or ["main"].
    if (!json.empty() && trim(before(log.substr(end), "\n")).empty()) {
      on_json(json);
      log.remove_prefix(std::min(log.size(), end + before(log.substr(end), "\n").size() + 1));
    } else {
      on_line(line);
      log.remove_prefix(line.size());
    }
  }
}

struct JsonString {
  /// The nearest key before the string, without any trailing number: "part1" and "part2" are one field.
  std::string_view key;
  /// The string's content, with its escapes not yet undone.
  std::string_view text;
  /// journald stores a line that has control characters as an array of its bytes, and `text` is that list.
  bool is_byte_list = false;
};

template <typename Visit>
void for_each_string(std::string_view json, Visit visit) {
  const auto next_token = [&](std::size_t from) { return json.find_first_not_of(" \t\r\n", from); };
  std::string_view key;
  for (std::size_t at = 0; (at = json.find('"', at)) != std::string_view::npos;) {
    const std::size_t end = skip_json_string(json, at);
    const std::string_view text = json.substr(at + 1, end - at - 2);
    // A closing bracket always follows, so no position below is past the end.
    at = next_token(end);
    if (json[at] != ':') {
      visit(JsonString{key, text});
      continue;
    }
    key = text.substr(0, text.find_last_not_of("0123456789") + 1);
    at = next_token(at + 1);
    if (key == "MESSAGE" && json[at] == '[' && is_digit(json[next_token(at + 1)]))
      visit(JsonString{key, json.substr(at + 1, json.find_first_of("]\"", at) - at - 1), true});
  }
}

void append_decoded(const JsonString& string, std::string& plain) {
  if (!string.is_byte_list) return append_unescaped(string.text, plain);
  for (std::string_view rest = string.text; !rest.empty();) {
    const std::string_view number = before(rest, ",");
    plain += static_cast<char>(parse_number<unsigned char>(trim(number)).value_or(0));
    rest.remove_prefix(std::min(rest.size(), number.size() + 1));
  }
}

bool starts_payload(std::string_view text) {
  return may_hold_logged_dump(text) || contains(text, "echo \"") || contains(text, "echo \\\"");
}

/// The position from which to undo escapes in a line that is not valid JSON, or npos. Such a line is JSON
/// that was stamped or cut short, or a Python `repr`.
std::size_t find_escaped_part(std::string_view line) {
  if (!contains(line, "\\")) return std::string_view::npos;
  const std::size_t last_break = line.rfind("\\n");
  if (last_break != std::string_view::npos && may_hold_logged_dump(line.substr(0, last_break))) return 0;
  return std::min(line.find("\":\""), line.find("\": \""));
}

class JsonUnpacker {
 public:
  explicit JsonUnpacker(std::string_view log) : log_(log) {}

  std::optional<std::string> unpack() {
    bool has_json = false;
    split_into_json_and_lines(
        log_,
        [&](std::string_view json) {
          has_json = true;
          for_each_string(json, [&](const JsonString& string) { note_if_output(string); });
        },
        [&](std::string_view line) { has_json |= find_escaped_part(line) != std::string_view::npos; });
    if (!has_json) return std::nullopt;
    printed_.reserve(log_.size());
    split_into_json_and_lines(
        log_,
        [&](std::string_view json) {
          for_each_string(json, [&](const JsonString& string) { print(string); });
        },
        [&](std::string_view line) {
          const std::size_t escaped = std::min(find_escaped_part(line), line.size());
          printed_ += line.substr(0, escaped);
          append_unescaped(line.substr(escaped), printed_);
        });
    if (!waiting_.empty() && !printed_.ends_with('\n')) printed_ += '\n';
    return std::move(printed_.append(waiting_));
  }

 private:
  void note_if_output(const JsonString& string) {
    if (string.is_byte_list || string.text.size() >= kDockerPieceBytes || contains(string.text, "\\n") ||
        starts_payload(string.text))
      output_keys_.insert(string.key);
  }

  void print(const JsonString& string) {
    const bool is_output = output_keys_.empty() || output_keys_.contains(string.key);
    // The fields that journald adds start with an underscore.
    if (!is_output && (!contains(string.text, " ") || string.key.starts_with('_'))) return;
    std::string& target = is_output ? printed_ : waiting_;
    const std::size_t start = target.size();
    append_decoded(string, target);
    const std::string_view text = std::string_view(target).substr(start);
    const bool is_cut_by_docker = is_output && text.size() == kDockerPieceBytes;
    const bool ends_wait =
        is_output && !waiting_.empty() && (start == 0 || target[start - 1] == '\n') && starts_payload(text);
    if (!text.ends_with('\n') && !is_cut_by_docker) target += '\n';
    if (ends_wait) {
      printed_.insert(start, waiting_);
      waiting_.clear();
    }
  }

  std::string_view log_;
  std::set<std::string_view> output_keys_;
  std::string printed_;
  std::string waiting_;
};

}  // namespace

std::optional<std::string> unpack_json(std::string_view log) { return JsonUnpacker(log).unpack(); }

}  // namespace etinspect
