#pragma once

#include <cstdint>
#include <string>

#include "model/timings.h"

namespace etinspect {

struct DebugBuffer {
  std::string name;
  Bytes bytes;
  /// Why it may not be its dump's, though that is not certain.
  std::string doubt;
};

/// The buffer of the dump at position `dump`, decoded if it is base64. A buffer has no header, so it is held
/// against what the dump says of it. Fails if that shows it to be another's, or damaged.
DebugBuffer check_buffer(const Timings& timings, std::uint32_t dump, DebugBuffer buffer);

}  // namespace etinspect
