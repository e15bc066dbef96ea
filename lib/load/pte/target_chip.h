#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace etinspect {

/// The chip that one of a delegate's compile specs names, such as "SM8650" or "ethos-u85-256". Null for a
/// spec about something else, or one that cannot be read: only its backend needs to understand it.
std::optional<std::string> target_chip(std::string_view key, std::string_view value);

}  // namespace etinspect
