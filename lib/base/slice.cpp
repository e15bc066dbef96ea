#include "base/slice.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {

bool Slice::selects(std::size_t index, std::size_t count) const {
  const auto at = static_cast<std::int64_t>(index);
  const auto size = static_cast<std::int64_t>(count);
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const std::int64_t highest = size + lowest;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + size : *given, lowest, highest) : otherwise;
  };
  const std::int64_t first = bound(start, step > 0 ? lowest : highest);
  const std::int64_t end = bound(stop, step > 0 ? highest : lowest);
  const bool inside = step > 0 ? at >= first && at < end : at <= first && at > end;
  return inside && (at - first) % step == 0;
}

Slice parse_slice(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (const auto bare = parse_number<int>(trim(text))) {
    const std::int64_t next = std::int64_t{*bare} + 1;
    fail("'{0}' is ambiguous; write '{0}:' (from it on), ':{0}' (up to it) or '{0}:{1}' (it alone)", *bare,
         next == 0 ? "" : std::to_string(next));
  }
  const auto part = [&](std::size_t i) -> std::optional<std::int64_t> {
    if (i >= parts.size() || trim(parts[i]).empty()) return std::nullopt;
    if (const auto number = parse_number<int>(trim(parts[i]))) return *number;
    fail("'{}' is not a slice, such as 1: or 0::2", text);
  };
  const Slice slice{part(0), part(1), part(2).value_or(1)};
  if (parts.size() < 2 || parts.size() > 3 || slice.step == 0)
    fail("'{}' is not a slice, such as 1: or 0::2", text);
  return slice;
}

}  // namespace etinspect
