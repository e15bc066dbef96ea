#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// What a program printed, from a log that stored it in JSON. Any other line stays as it is.
std::string unpacked_from_json(std::string_view log);

}  // namespace etinspect
