// Firmware has no file system, so a program is compiled in as an array:
//
//   __attribute__((section("network_model_sec"), aligned(16))) char model_pte[] = {
//   0x24, 0x00, 0x00, 0x00, 0x45, 0x54, 0x31, 0x32, ...
//   };
//
// The declaration is not parsed. The array is the list of numbers whose first bytes have a known identifier.
#include "load/container/c_array.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"

namespace etinspect {
namespace {

/// Takes the comment that starts `text` off it. One that is never closed takes the rest.
bool skip_c_comment(std::string_view& text) {
  if (!text.starts_with("//") && !text.starts_with("/*")) return false;
  const std::string_view close = text[1] == '/' ? "\n" : "*/";
  const std::size_t end = text.find(close, 2);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + close.size());
  return true;
}

/// Skips white space, comments and the backslashes that continue a macro.
void skip_c_space(std::string_view& text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\\'; };
  while (!text.empty()) {
    if (is_space(text.front())) {
      text.remove_prefix(1);
    } else if (text.front() != '/' || !skip_c_comment(text)) {
      return;
    }
  }
}

/// Takes one element off `text`: hex, octal or decimal, with any cast, sign and suffix.
std::optional<char> take_element(std::string_view& text) {
  std::string_view rest = text;
  if (rest.starts_with('(')) {
    constexpr std::size_t kLongestCast = 32;
    const std::size_t close = rest.substr(0, kLongestCast).find(')');
    if (close == std::string_view::npos) return std::nullopt;
    rest.remove_prefix(close + 1);
    skip_c_space(rest);
  }
  const bool is_negative = consume(rest, "-");
  const int base = consume(rest, "0x") || consume(rest, "0X") ? 16 : rest.starts_with('0') ? 8 : 10;
  unsigned value = 0;
  const auto [end, problem] = std::from_chars(rest.data(), rest.data() + rest.size(), value, base);
  if (problem != std::errc{} || value > (is_negative ? 128U : 255U)) return std::nullopt;
  text = rest.substr(static_cast<std::size_t>(end - rest.data()));
  if (!consume(text, "u")) consume(text, "U");
  return static_cast<char>(is_negative ? 256 - value : value);
}

/// Takes up to `most` elements off `text`, and stops before anything else.
std::string take_elements(std::string_view& text, std::size_t most) {
  std::string bytes;
  for (skip_c_space(text); bytes.size() < most; skip_c_space(text)) {
    const std::optional<char> element = take_element(text);
    if (!element) break;
    bytes += *element;
    skip_c_space(text);
    if (!consume(text, ",")) break;
  }
  return bytes;
}

FileKind kind_of_elements(std::string_view text) {
  constexpr std::size_t kTellingBytes = 12;
  const FileKind kind = kind_of(take_elements(text, kTellingBytes));
  const bool is_known =
      kind == FileKind::kProgram || kind == FileKind::kBundledProgram || kind == FileKind::kWeights;
  return is_known ? kind : FileKind::kOther;
}

/// The position after the next brace, from `from` on, that opens an array of a known kind.
std::optional<std::size_t> find_braced_array(std::string_view text, std::size_t from) {
  for (std::size_t at = from; (at = text.find('{', at)) != std::string_view::npos;) {
    // Tries only the first kilobyte after each brace, so that unclosed comments cannot make the search
    // quadratic.
    constexpr std::size_t kTried = 1024;
    if (kind_of_elements(text.substr(++at, kTried)) != FileKind::kOther) return at;
  }
  return std::nullopt;
}

/// Where the elements start. `xxd -i <FILE` writes them with no braces, to be included in an array.
std::optional<std::size_t> find_array(std::string_view text) {
  if (!is_text(text.substr(0, 256))) return std::nullopt;
  return kind_of_elements(text) != FileKind::kOther ? 0 : find_braced_array(text, 0);
}

/// The number in the declaration's brackets, as in `model[1024] = {`.
std::optional<std::size_t> stated_length(std::string_view declaration) {
  declaration = after_last(declaration, ";");
  if (!contains(declaration, "[")) return std::nullopt;
  return parse_number<std::size_t>(trim(before(after_last(declaration, "["), "]")));
}

std::string decode_array(std::string_view text, std::size_t start) {
  std::string_view rest = text.substr(start);
  std::string bytes = take_elements(rest, SIZE_MAX);
  const std::size_t end = text.size() - rest.size();
  if (start == 0 ? !rest.empty() : !rest.starts_with('}')) {
    if (!contains(rest, "}")) fail("truncated: its C array stops after {}", counted(bytes.size(), "byte"));
    fail("line {}: '{}' is not a byte of its C array", 1 + std::ranges::count(text.substr(0, end), '\n'),
         trim(before(before(rest.substr(0, 20), "\n"), ",")));
  }
  if (const auto length = stated_length(text.substr(0, start)); length > bytes.size())
    fail("truncated: its C array has {} of the {} that it declares", counted(bytes.size(), "byte"), *length);
  if (const auto other = find_braced_array(text, end);
      other && kind_of_elements(text.substr(*other)) == kind_of(bytes))
    fail("has more than one such C array; put each in a file of its own");
  return bytes;
}

}  // namespace

FileKind kind_of_c_array(std::string_view text) {
  const std::optional<std::size_t> start = find_array(text);
  return start ? kind_of_elements(text.substr(*start)) : FileKind::kOther;
}

Bytes unwrap_binary(const Bytes& file) {
  Bytes content = gunzip_if_gzipped(file);
  if (kind_of(content.view()) != FileKind::kOther) return content;
  const Bytes text = decode_text(content);
  const std::optional<std::size_t> start = find_array(text.view());
  return start ? Bytes(decode_array(text.view(), *start)) : content;
}

}  // namespace etinspect
