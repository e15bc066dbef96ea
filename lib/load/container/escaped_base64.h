#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// `text` with JSON's escapes undone inside base64, and with no two dumps on one line.
std::string with_plain_base64(std::string_view text);

}  // namespace etinspect
