#include "load/log_lines.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "load/encodings.h"

namespace etinspect {
namespace {

std::string without_terminal_codes(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\x1b' && text.substr(at + 1).starts_with('[')) {
      at += 2;
      while (at < text.size() && text[at] >= ' ' && text[at] < '@') ++at;
    } else if (text[at] != '\0') {
      plain += text[at];
    }
  }
  return plain;
}

/// A wrapped payload leaves many lines of one length that end in base64. One that is whole leaves none.
std::size_t wrap_width(const std::vector<std::string_view>& lines) {
  constexpr std::size_t kSample = 16;
  constexpr std::size_t kBeyondChance = 3;
  std::map<std::size_t, std::size_t> lines_of_length;
  for (const std::string_view line : lines) {
    if (line.size() >= kSample && std::ranges::all_of(line.substr(line.size() - kSample), is_base64_digit))
      ++lines_of_length[line.size()];
  }
  const auto most =
      std::ranges::max_element(lines_of_length, {}, [](const auto& each) { return each.second; });
  return most != lines_of_length.end() && most->second >= kBeyondChance ? most->first : 0;
}

/// Takes up to `most` of the `characters` off the start of `text`, and returns how many.
std::size_t skip_any(std::string_view& text, std::string_view characters, std::size_t most = SIZE_MAX) {
  const std::size_t count = std::min({text.find_first_not_of(characters), text.size(), most});
  text.remove_prefix(count);
  return count;
}

}  // namespace

LogLines::LogLines(std::string_view text)
    : text_(without_terminal_codes(text)), lines_(split_lines(text_)), width_(wrap_width(lines_)) {
  has_bare_pieces_ = width_ > 0 && std::ranges::any_of(lines_, [&](std::string_view line) {
                       return line.size() == width_ && std::ranges::all_of(line, is_base64_digit);
                     });
}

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

std::string LogLines::wrapped_rest(std::size_t index, std::string_view stamp) const {
  constexpr std::size_t kLongestRest = 600;
  // Stamps vary a little in width, and spaces at a line's end may be trimmed.
  constexpr std::size_t kSlack = 4;
  const auto is_full = [&](std::string_view line) {
    return line.size() + kSlack >= width_ && line.size() <= width_ + kSlack;
  };
  std::string rest;
  const std::size_t end = width_ == 0 ? 0 : std::min(lines_.size(), index + kLongestRest);
  for (; index + 1 < end && is_full(lines_[index]) && rest.size() < kLongestRest; ++index) {
    const std::string_view piece = without_stamp(index + 1, stamp);
    if (has_bare_pieces_ && piece.size() < lines_[index + 1].size()) break;
    rest += piece.substr(0, kLongestRest);
  }
  return rest;
}

}  // namespace etinspect
