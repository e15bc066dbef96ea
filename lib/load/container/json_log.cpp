// Docker stores {"log": "LINE\n", "stream": ..., "time": ...}, journald {"MESSAGE": "LINE", ...}, and a test
// harness whatever it likes, such as {"stdout": "ALL THE LINES"}.
#include "load/container/json_log.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/container/logged_base64.h"

namespace etinspect {
namespace {

void append_printed(const Json& value, std::string& printed) {
  constexpr std::size_t kDockersPiece = 16384;
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    printed += text;
    if (!text.ends_with('\n') && text.size() != kDockersPiece) printed += '\n';
  } else if (value.is_object()) {
    // What Docker and journald put beside a line would come between the pieces of a payload.
    const bool is_dockers = value.contains("log") && value.contains("stream");
    const bool is_journalds = value.contains("MESSAGE") && value.contains("__CURSOR");
    const auto is_label = [&](std::string_view key) {
      return (is_dockers && key != "log") || (is_journalds && key != "MESSAGE");
    };
    for (const auto& [key, inner] : value.get_ref<const Json::object_t&>()) {
      if (key == "MESSAGE" && inner.is_array() && std::ranges::all_of(inner, &Json::is_number_unsigned)) {
        // journald spells a line that has control characters as its bytes.
        for (const Json& byte : inner) printed += byte.get<char>();
        printed += '\n';
      } else if (!is_label(key)) {
        append_printed(inner, printed);
      }
    }
  } else if (value.is_array()) {
    for (const Json& inner : value) append_printed(inner, printed);
  }
}

/// The object or the list of texts that starts `text`, by its brackets alone; empty if there is none.
std::string_view leading_value(std::string_view text) {
  constexpr int kDeepest = 32;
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
    } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
      return text.substr(0, at + 1);
    }
  }
  return {};
}

/// JSON that was cut or stamped cannot be parsed, and neither can Python's `repr`. Their lines still show.
bool holds_lines_after_dump(std::string_view line) {
  const std::size_t last = line.rfind("\\n");
  return last != std::string_view::npos && may_hold_logged_dump(line.substr(0, last));
}

void append_unescaped(std::string_view line, std::string& printed) {
  constexpr auto kEscapes = std::to_array<std::pair<std::string_view, char>>({{"\\\\", '\\'},
                                                                              {"\\n", '\n'},
                                                                              {"\\r", '\r'},
                                                                              {"\\\"", '"'},
                                                                              {"\\'", '\''},
                                                                              {"\\u003e", '>'},
                                                                              {"\\u003c", '<'},
                                                                              {"\\u001b", '\x1b'},
                                                                              {"\\x1b", '\x1b'}});
  while (!line.empty()) {
    const auto* escape =
        std::ranges::find_if(kEscapes, [&](auto& each) { return line.starts_with(each.first); });
    printed += escape == kEscapes.end() ? line.front() : escape->second;
    line.remove_prefix(escape == kEscapes.end() ? 1 : escape->first.size());
  }
}

std::string unpacked_once(std::string_view log) {
  // A crash leaves NULs in a file, and a JSON text sequence has a separator before each value.
  constexpr std::string_view kFiller("\0\x1e \t", 4);
  std::string printed;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, before(log, "\n").size() + 1);
    const std::size_t start = std::min(line.find_first_not_of(kFiller), line.size());
    const std::string_view json = leading_value(log.substr(start));
    const std::size_t end = start + json.size();
    // What merely starts a line may be a stamp, such as {"board": 1} or ["main"].
    const bool ends_line = !json.empty() && trim(before(log.substr(end), "\n")).empty();
    if (const std::optional<Json> value = ends_line ? try_parse_json(json) : std::nullopt) {
      append_printed(*value, printed);
      log.remove_prefix(std::min(log.size(), end + before(log.substr(end), "\n").size() + 1));
      continue;
    }
    if (holds_lines_after_dump(line)) {
      append_unescaped(line, printed);
    } else {
      printed += line;
    }
    log.remove_prefix(line.size());
  }
  return printed;
}

}  // namespace

std::string unpacked_from_json(std::string_view log) {
  std::string printed = unpacked_once(log);
  // A harness's document may itself be in Docker's log.
  bool has_changed = printed != log;
  for (int depth = 1; has_changed && depth < limits::kWrappers; ++depth) {
    const std::string outer = std::exchange(printed, unpacked_once(printed));
    has_changed = printed != outer;
  }
  return printed;
}

}  // namespace etinspect
