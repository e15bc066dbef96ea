#include "load/container/escaped_base64.h"

#include <algorithm>
#include <array>
#include <utility>

#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

/// The base64 at the start of `text`, which is taken off it.
std::string take_unescaped(std::string_view& text) {
  constexpr auto kEscapes = std::to_array<std::pair<std::string_view, char>>({{"\\/", '/'},
                                                                              {"\\n", '\n'},
                                                                              {"\\r", '\r'},
                                                                              {"\\u003d", '='},
                                                                              {"\\u003D", '='},
                                                                              {"\\u002b", '+'},
                                                                              {"\\u002B", '+'}});
  std::string plain;
  for (;;) {
    std::size_t digits = 0;
    while (digits < text.size() && (is_base64_digit(text[digits]) || text[digits] == '=')) ++digits;
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    const auto* escape =
        std::ranges::find_if(kEscapes, [&](auto& each) { return text.starts_with(each.first); });
    if (escape == kEscapes.end()) return plain;
    plain += escape->second;
    text.remove_prefix(escape->first.size());
  }
}

bool starts_dump(std::string_view base64) {
  constexpr std::size_t kHeaderDigits = 16;
  const std::string start = decode_base64(base64.substr(0, kHeaderDigits)).value_or("");
  return is_prefixed_dump(start) || is_gzip(start);
}

}  // namespace

std::string with_plain_base64(std::string_view text) {
  constexpr std::size_t kLongerThanAPath = 48;
  std::string plain;
  plain.reserve(text.size());
  bool line_has_dump = false;
  while (!text.empty()) {
    if (!is_base64_digit(text.front()) && text.front() != '\\') {
      line_has_dump &= text.front() != '\n' && text.front() != '\r';
      plain += text.front();
      text.remove_prefix(1);
      continue;
    }
    const std::string_view from = text;
    const std::string word = take_unescaped(text);
    if (word.empty()) text.remove_prefix(1);
    const std::string_view as_written = from.substr(0, from.size() - text.size());
    if (starts_dump(word) && std::exchange(line_has_dump, true)) plain += '\n';
    // `C:\new\run` has the same backslashes.
    const bool is_quoted = !word.empty() && plain.ends_with('"') && text.starts_with('"');
    plain += is_quoted || word.size() >= kLongerThanAPath ? word : as_written;
  }
  return plain;
}

}  // namespace etinspect
