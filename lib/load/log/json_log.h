#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace etinspect {

/// What a program printed, from a log that stored it in JSON strings. Any other line stays as it is. Null if
/// the log holds no JSON.
std::optional<std::string> unpack_json(std::string_view log);

}  // namespace etinspect
