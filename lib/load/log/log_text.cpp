#include "load/log/log_text.h"

#include <algorithm>
#include <cstring>

#include "base/limits.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/log/escapes.h"
#include "load/log/json_log.h"
#include "load/log/logged_base64.h"

namespace etinspect {
namespace {

// Both passes only ever shorten the text, so they work in place.

void unescape_base64(std::string& text) {
  const auto needs_it = [](std::string_view part) {
    return contains(part, "\\") || has_two_logged_dumps(part);
  };
  if (!needs_it(text)) return;
  std::size_t written = 0;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = rest.substr(0, before(rest, "\n").size() + 1);
    rest.remove_prefix(line.size());
    std::string plain;
    if (needs_it(line)) line = plain = with_plain_base64(line);
    std::memmove(text.data() + written, line.data(), line.size());
    written += line.size();
  }
  text.resize(written);
}

/// Drops colour codes and NULs, and turns CRLF and a lone CR into LF. A tool that wraps by bytes can break a
/// line inside a code, so a line break is kept wherever it is.
void remove_terminal_codes(std::string& text) {
  if (!contains(text, "\x1b") && !contains(text, "\r") && !contains(text, {"\0", 1})) return;
  enum class In { kText, kEscape, kCode } state = In::kText;
  char* written = text.data();
  bool is_after_cr = false;
  for (const char c : text) {
    if (c == '\x1b') {
      state = In::kEscape;
    } else if (c == '\n' || c == '\r') {
      if (!is_after_cr) *written++ = '\n';
      is_after_cr = c == '\r';
    } else if (state == In::kEscape && c == '[') {
      state = In::kCode;
    } else if (state == In::kCode) {
      state = c >= ' ' && c < '@' ? In::kCode : In::kText;
    } else if (c != '\0') {
      state = In::kText;
      is_after_cr = false;
      *written++ = c;
    }
  }
  text.resize(static_cast<std::size_t>(written - text.data()));
}

/// Empty if the file holds none of `words`.
std::string decode_and_unpack(const Bytes& file, std::initializer_list<std::string_view> words) {
  const Bytes decoded = decode_text(gunzip_if_gzipped(file));
  const auto holds = [&](std::string_view word) { return contains(decoded.view(), word); };
  // journald may have spelled any word as a list of bytes.
  if (std::ranges::none_of(words, holds) && !holds("\"MESSAGE\"")) return {};
  std::optional<std::string> unpacked = unpack_json(decoded.view());
  return unpacked ? std::move(*unpacked) : std::string(decoded.view());
}

}  // namespace

LogText::LogText(const Bytes& file, std::initializer_list<std::string_view> words)
    : text_(decode_and_unpack(file, words)) {
  file.release_pages();
  // A test harness's JSON may itself be inside Docker's. Unpacking shortens the text or changes nothing.
  for (int depth = 1; depth < limits::kWrappers; ++depth) {
    std::optional<std::string> inner = unpack_json(text_);
    if (!inner || inner->size() == text_.size()) break;
    text_ = std::move(*inner);
  }
  unescape_base64(text_);
  remove_terminal_codes(text_);
}

LogText::Line LogText::line_at(std::size_t start) const {
  if (start >= text_.size()) return std::nullopt;
  return before(view().substr(start), "\n");
}

std::string_view LogText::line_before(std::string_view line) const {
  const std::size_t start = end_of(line) - line.size();
  return start == 0 ? std::string_view() : after_last(view().substr(0, start - 1), "\n");
}

std::size_t LogText::number_of(std::string_view line) const {
  return 1 + static_cast<std::size_t>(std::ranges::count(view().substr(0, end_of(line)), '\n'));
}

}  // namespace etinspect
