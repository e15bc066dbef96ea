#include "base/text.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

namespace etinspect {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = costs[j];
      costs[j] = std::min({costs[j] + 1, costs[j - 1] + 1, replaced});
    }
  }
  return costs.back();
}

}  // namespace

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

bool lists(std::string_view words, std::string_view word) {
  for (std::size_t at = 0; at < words.size();) {
    const std::string_view next = before(words.substr(at), " ");
    if (next == word) return true;
    at += next.size() + 1;
  }
  return false;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::string_view line : split(text, '\n')) {
    while (line.ends_with('\r')) line.remove_suffix(1);
    for (std::size_t end = 0; (end = line.find('\r')) != std::string_view::npos;
         line.remove_prefix(end + 1)) {
      lines.push_back(line.substr(0, end));
    }
    lines.push_back(line);
  }
  return lines;
}

std::string_view after_last(std::string_view text, std::string_view mark) {
  const std::size_t at = text.rfind(mark);
  return at == std::string_view::npos ? text : text.substr(at + mark.size());
}

template <>
std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const auto [end, problem] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_thousands(static_cast<double>(count)), noun, count == 1 ? "" : "s");
}

std::string first_few(std::vector<std::string> names, std::size_t listed) {
  const std::size_t more = names.size() - std::min(names.size(), listed);
  names.resize(names.size() - more);
  return join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string with_thousands(double whole_number) {
  std::string text = fmt::format("{:.0f}", whole_number);
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3;) text.insert(end -= 3, ",");
  return text;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& known) {
  constexpr std::size_t kLongest = 200;
  if (typed.size() > kLongest) return {};
  const std::string* best = nullptr;
  std::size_t least = 2 + typed.size() / 3;
  for (const std::string& candidate : known) {
    if (candidate.empty() || candidate.size() > kLongest) continue;
    const std::string a = lower(typed);
    const std::string b = lower(candidate);
    const bool is_part = std::min(a.size(), b.size()) >= 3 && (contains(a, b) || contains(b, a));
    const std::size_t distance = std::min(edit_distance(a, b), is_part ? 2 : kLongest);
    if (distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  return best == nullptr ? "" : fmt::format("; did you mean '{}'?", *best);
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) append_utf8(valid, take_code_point(text));
  return valid;
}

char32_t take_code_point(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : U'\uFFFD';
}

void append_utf8(std::string& text, char32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), length);
}

std::size_t cell_width(char32_t code_point) {
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(code_point));
}

bool is_control(char32_t code_point) {
  return code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0) ||
         (code_point >= 0x2028 && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069) ||
         code_point == 0xFFFE || code_point == 0xFFFF;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const char32_t code = take_code_point(text);
    if (!is_control(code)) {
      append_utf8(result, code);
    } else if (code == '\n' || code == '\t') {
      result += code == '\n' ? "\\n" : "\\t";
    } else {
      const auto number = static_cast<std::uint32_t>(code);
      result += code < 0x100 ? fmt::format("\\x{:02x}", number) : fmt::format("\\u{:04x}", number);
    }
  }
  return result;
}

}  // namespace etinspect
