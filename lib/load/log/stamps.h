// A stamp is what a terminal or a logger puts before each line, such as "[  12.120] " or logcat's time and
// tag.
#pragma once

#include <string_view>

namespace etinspect {

/// `line` less a start that has the form of `stamp`, whatever its numbers. All of `line` if it starts
/// otherwise.
std::string_view without_stamp(std::string_view line, std::string_view stamp);

/// `line` less the words that start both it and `other`, whatever their numbers.
std::string_view without_shared_stamp(std::string_view line, std::string_view other);

}  // namespace etinspect
