#include "load/log/escapes.h"

#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

/// Takes `prefix` and `digits` hex digits off `text`.
std::optional<char32_t> take_hex_escape(std::string_view& text, std::string_view prefix, std::size_t digits) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  const char* start = text.data() + prefix.size();
  std::uint32_t code = 0;
  if (std::from_chars(start, start + digits, code, 16).ptr != start + digits) return std::nullopt;
  text.remove_prefix(prefix.size() + digits);
  return code;
}

bool is_base64_character(char c) { return is_base64_digit(c) || c == '='; }

/// Takes the base64 off the start of `text`, with the escapes that stand for its digits or for line breaks.
std::string take_escaped_base64(std::string_view& text) {
  std::string plain;
  for (;;) {
    std::size_t digits = 0;
    while (digits < text.size() && is_base64_character(text[digits])) ++digits;
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    std::string_view rest = text;
    std::string meant;
    if (!take_escape(rest, meant) || !(is_base64_character(meant[0]) || meant == "\n" || meant == "\r"))
      return plain;
    plain += meant;
    text = rest;
  }
}

bool starts_dump(std::string_view base64) {
  constexpr std::size_t kTellingDigits = 16;
  const std::string start = decode_base64(base64.substr(0, kTellingDigits)).value_or("");
  return is_prefixed_dump(start) || is_gzip(start);
}

}  // namespace

bool take_escape(std::string_view& text, std::string& plain) {
  constexpr std::string_view kLetters = "\\/\"'nrtbf";
  constexpr std::string_view kMeanings = "\\/\"'\n\r\t\b\f";
  if (text.size() < 2 || text[0] != '\\') return false;
  if (const std::size_t at = kLetters.find(text[1]); at != std::string_view::npos) {
    plain += kMeanings[at];
    text.remove_prefix(2);
    return true;
  }
  std::optional<char32_t> code = take_hex_escape(text, "\\u", 4);
  if (!code) code = take_hex_escape(text, "\\x", 2);
  if (!code) return false;
  // Nothing that is read from a log lies outside the basic plane, so surrogate pairs are not put together.
  append_utf8(plain, *code >= 0xD800 && *code <= 0xDFFF ? U'\uFFFD' : *code);
  return true;
}

void append_unescaped(std::string_view text, std::string& plain) {
  while (!text.empty()) {
    const std::string_view literal = before(text, "\\");
    plain += literal;
    text.remove_prefix(literal.size());
    if (!take_escape(text, plain) && consume(text, "\\")) plain += '\\';
  }
}

std::string with_plain_base64(std::string_view line) {
  constexpr std::size_t kLongerThanAPath = 48;
  std::string plain;
  plain.reserve(line.size());
  bool has_dump = false;
  while (!line.empty()) {
    if (!is_base64_digit(line.front()) && line.front() != '\\') {
      plain += line.front();
      line.remove_prefix(1);
      continue;
    }
    const std::string_view from = line;
    const std::string word = take_escaped_base64(line);
    // If no base64 starts here, the backslash is copied as it is. An escaped backslash is copied whole, so
    // that its second character cannot start an escape.
    if (word.empty()) line.remove_prefix(line.starts_with("\\\\") ? 2 : 1);
    const std::string_view as_written = from.substr(0, from.size() - line.size());
    const bool is_quoted = !word.empty() && plain.ends_with('"') && line.starts_with('"');
    if (starts_dump(word) && std::exchange(has_dump, true)) plain.back() = '\n';
    // A short word outside quotes is left alone, since `C:\new\run` has the same backslashes.
    plain += is_quoted || word.size() >= kLongerThanAPath ? word : as_written;
  }
  return plain;
}

}  // namespace etinspect
