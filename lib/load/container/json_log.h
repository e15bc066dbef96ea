#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// What a program printed, from a log that stored it as one JSON document or as an object on each line. Any
/// other line stays as it is.
std::string unpacked_from_json(std::string_view log);

}  // namespace etinspect
