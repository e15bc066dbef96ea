#include "load/container/log_lines.h"

#include <algorithm>

#include "base/text.h"
#include "load/container/escaped_base64.h"
#include "load/container/json_log.h"

namespace etinspect {
namespace {

/// A tool that wraps by bytes can break a line inside a code, so breaks are kept wherever they are.
std::string without_terminal_codes(std::string_view text) {
  enum class In { kText, kEscape, kCode } state = In::kText;
  std::string plain;
  plain.reserve(text.size());
  for (const char c : text) {
    if (c == '\x1b') {
      state = In::kEscape;
    } else if (c == '\n' || c == '\r') {
      plain += c;
    } else if (state == In::kEscape && c == '[') {
      state = In::kCode;
    } else if (state == In::kCode) {
      state = c >= ' ' && c < '@' ? In::kCode : In::kText;
    } else if (c != '\0') {
      state = In::kText;
      plain += c;
    }
  }
  return plain;
}

/// Takes up to `most` of the `characters` off the start of `text`, and returns how many.
std::size_t skip_any(std::string_view& text, std::string_view characters, std::size_t most = SIZE_MAX) {
  const std::size_t count = std::min({text.find_first_not_of(characters), text.size(), most});
  text.remove_prefix(count);
  return count;
}

}  // namespace

LogLines::LogLines(std::string_view text)
    : text_(without_terminal_codes(with_plain_base64(unpacked_from_json(text)))),
      lines_(split_lines(text_)) {}

std::string_view LogLines::without_stamp(std::size_t index, std::string_view stamp) const {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kLongestStamp = 200;
  const std::string_view line = lines_[index];
  if (stamp.size() > kLongestStamp) return line;
  std::string_view rest = line;
  while (!trim(stamp).empty()) {
    // Numbers in a stamp grow, and push out the spaces that pad them.
    skip_any(stamp, " ");
    skip_any(rest, " ");
    if (const std::size_t digits = skip_any(stamp, kDigits); digits > 0) {
      if (skip_any(rest, kDigits, stamp.empty() ? digits : SIZE_MAX) == 0) return line;
    } else if (consume(rest, stamp.substr(0, 1))) {
      stamp.remove_prefix(1);
    } else {
      return line;
    }
  }
  return consume(rest, stamp) || rest.empty() ? rest : line;
}

std::string LogLines::continuation(std::size_t index, std::string_view stamp, Wrapping wrapping) const {
  constexpr std::size_t kLongest = 600;
  std::string rest;
  const std::size_t end = wrapping == Wrapping::kNone ? 0 : std::min(lines_.size(), index + kLongest);
  while (++index < end && rest.size() < kLongest) {
    const std::string_view line = trim(lines_[index]);
    const std::string_view piece = trim(without_stamp(index, stamp));
    if (wrapping == Wrapping::kAfterStamping && !piece.empty() && piece != line) break;
    rest += (wrapping == Wrapping::kAfterStamping ? line : piece).substr(0, kLongest);
  }
  return rest;
}

}  // namespace etinspect
