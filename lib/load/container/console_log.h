#pragma once

#include <string_view>
#include <vector>

#include "model/timings.h"

namespace etinspect {

/// The dumps that were printed into `text` as base64, each still with its size prefix, and with
/// the debug buffer, tick unit and NPU counters printed beside it.
std::vector<Dump> read_console_log(std::string_view text);

}  // namespace etinspect
