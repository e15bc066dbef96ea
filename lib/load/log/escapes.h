#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// If `text` starts with a whole backslash escape of JSON or Python, such as \n, \/, \x1b or \u003d, takes it
/// off and appends what it stands for to `plain`.
bool take_escape(std::string_view& text, std::string& plain);

/// Appends `text` with its escapes undone. A backslash that starts no whole escape stays.
void append_unescaped(std::string_view text, std::string& plain);

/// One line of a log, with escapes undone inside its base64 and nowhere else. A second dump on the line is
/// put on a line of its own. The result is never longer than `line`.
std::string with_plain_base64(std::string_view line);

}  // namespace etinspect
