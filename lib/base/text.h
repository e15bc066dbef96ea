#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool all_digits(std::string_view text);
/// Whether each byte is a character that a terminal shows in one cell.
bool is_plain_ascii(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Whether `word` is in the space-separated list `words`: `lists("mm bmm", "mm")` is true.
bool lists(std::string_view words, std::string_view word);

/// Splits at LF, CRLF or a lone CR.
std::vector<std::string_view> split_lines(std::string_view text);

/// The text before the first, or after the last, `mark`; all of it when there is none.
inline std::string_view before(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}
std::string_view after_last(std::string_view text, std::string_view mark);

/// Removes `prefix` if `text` starts with it.
inline bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Null unless the whole of `text` is one number.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <>
std::optional<double> parse_number(std::string_view text);

/// "1 run", "2,500 runs".
std::string counted(std::size_t count, std::string_view noun);
/// "a, b and 3 more".
std::string first_few(std::vector<std::string> names, std::size_t listed);
std::string with_thousands(double whole_number);

/// "; did you mean 'x'?" for the closest of `known`, or nothing when none is close.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

/// `text` with U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);
/// Takes one character off non-empty `text`. A byte that is not UTF-8 gives U+FFFD.
char32_t take_code_point(std::string_view& text);
void append_utf8(std::string& text, char32_t code_point);

/// Terminal cells that a character takes: two if it is wide, none if it combines.
std::size_t cell_width(char32_t code_point);
/// True for what a terminal would obey instead of showing: controls and direction overrides.
bool is_control(char32_t code_point);

/// Valid UTF-8 on one line, with control characters spelled out as escapes.
std::string printable(std::string_view text);

}  // namespace etinspect
