// Docker stores {"log": "LINE\n", "stream": ..., "time": ...}, journald {"MESSAGE": "LINE", ...}, and a test
// harness whatever it likes, such as {"stdout": "ALL THE LINES"}.
#include "load/container/json_log.h"

#include <algorithm>
#include <array>

#include "base/json.h"
#include "base/text.h"
#include "load/container/logged_base64.h"

namespace etinspect {
namespace {

bool is_message_key(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>({"log", "message", "msg", "text", "line", "data"});
  return std::ranges::find(kKeys, lower(key)) != kKeys.end();
}

/// A time or a level beside a message, which would otherwise come between the pieces of a payload.
bool is_label(const Json& value) {
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  return !contains(text, "\n") && !may_hold_logged_dump(text);
}

void append_printed(const Json& value, std::string& printed) {
  constexpr std::size_t kDockersPiece = 16384;
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    printed += text;
    if (!text.ends_with('\n') && text.size() != kDockersPiece) printed += '\n';
  } else if (value.is_object()) {
    const auto& members = value.get_ref<const Json::object_t&>();
    const bool has_message =
        std::ranges::any_of(members, [](const auto& each) { return is_message_key(each.first); });
    for (const auto& [key, inner] : members) {
      if (key == "MESSAGE" && inner.is_array() && std::ranges::all_of(inner, &Json::is_number_unsigned)) {
        // journald spells a line that has control characters as its bytes.
        for (const Json& byte : inner) printed += byte.get<char>();
        printed += '\n';
      } else if (!has_message || is_message_key(key) || !is_label(inner)) {
        append_printed(inner, printed);
      }
    }
  } else if (value.is_array()) {
    for (const Json& inner : value) append_printed(inner, printed);
  }
}

bool append_if_json(std::string_view text, std::string_view brackets, std::string& printed) {
  text = trim(text);
  if (!text.starts_with(brackets.front()) || !text.ends_with(brackets.back())) return false;
  const std::optional<Json> value = try_parse_json(text);
  if (value) append_printed(*value, printed);
  return value.has_value();
}

}  // namespace

std::string unpacked_from_json(std::string_view log) {
  std::string printed;
  if (append_if_json(log, "{}", printed) || append_if_json(log, "[]", printed)) return printed;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, before(log, "\n").size() + 1);
    // A harness's document may follow a logger's stamp.
    const bool holds_log = contains(line, "\\n") && may_hold_logged_dump(line);
    const std::size_t start = holds_log ? before(line, "{\"").size() : 0;
    if (!append_if_json(line.substr(start), "{}", printed)) printed += line;
    log.remove_prefix(line.size());
  }
  return printed;
}

}  // namespace etinspect
