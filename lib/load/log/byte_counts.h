#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace etinspect {

/// Memory figures by name, in the order in which they were first printed.
using ByteCounts = std::vector<std::pair<std::string, std::uint64_t>>;

/// Adds the memory figures that Arm's bare-metal runner printed into a console log, which need hold no dump.
/// Of a figure that is printed several times, the largest is kept. Returns whether the file has any.
bool read_byte_counts(const Bytes& file, ByteCounts& counts);

}  // namespace etinspect
