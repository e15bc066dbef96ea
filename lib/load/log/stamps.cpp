#include "load/log/stamps.h"

#include <algorithm>
#include <cstdint>

#include "base/text.h"

namespace etinspect {
namespace {

constexpr std::size_t kLongestStamp = 200;

/// Takes up to `most` of the `characters` off the start of `text`, and returns how many.
std::size_t skip_any(std::string_view& text, std::string_view characters, std::size_t most = SIZE_MAX) {
  const std::size_t count = std::min({text.find_first_not_of(characters), text.size(), most});
  text.remove_prefix(count);
  return count;
}

/// Removes the next token from both texts if both are numbers, or both are the same character. Returns
/// whether they matched. `stamp` must not be blank.
bool skip_matching(std::string_view& line, std::string_view& stamp) {
  constexpr std::string_view kDigits = "0123456789";
  // Spaces are ignored, since a number's padding shrinks as the number grows.
  skip_any(stamp, " ");
  skip_any(line, " ");
  if (const std::size_t digits = skip_any(stamp, kDigits); digits > 0)
    return skip_any(line, kDigits, stamp.empty() ? digits : SIZE_MAX) > 0;
  if (!consume(line, stamp.substr(0, 1))) return false;
  stamp.remove_prefix(1);
  return true;
}

}  // namespace

std::string_view without_stamp(std::string_view line, std::string_view stamp) {
  if (stamp.size() > kLongestStamp) return line;
  std::string_view rest = line;
  while (!trim(stamp).empty()) {
    if (!skip_matching(rest, stamp)) return line;
  }
  return consume(rest, stamp) || rest.empty() ? rest : line;
}

std::string_view without_shared_stamp(std::string_view line, std::string_view other) {
  other = other.substr(0, kLongestStamp);
  for (std::string_view rest = line; !trim(other).empty() && skip_matching(rest, other);) {
    if (rest.starts_with(' ') || rest.starts_with('\t')) line = rest;
  }
  return trim(line);
}

}  // namespace etinspect
