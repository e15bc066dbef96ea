// A stamp is what a terminal or a logger puts before each line, such as "[  12.120] " or logcat's time and
// tag.
#pragma once

#include <string_view>

namespace etinspect {

/// Removes from `line` a prefix that equals `stamp` apart from its numbers. With the stamp "[ 9.5] ", the
/// line "[10.1] abc" becomes "abc". A line that starts otherwise is returned whole.
std::string_view without_stamp(std::string_view line, std::string_view stamp);

/// Removes from `line` the leading words that it shares with `other`. Numbers need not be equal.
std::string_view without_shared_stamp(std::string_view line, std::string_view other);

}  // namespace etinspect
