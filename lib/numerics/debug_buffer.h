#pragma once

#include <cstdint>
#include <string>

#include "model/timings.h"

namespace etinspect {

struct DebugBuffer {
  std::string name;
  Bytes bytes;
  /// A sign that it may be another dump's; empty if there is none.
  std::string misfit;
};

/// The buffer of the dump at position `dump`, decoded if it is base64. A buffer has no header, so its bytes
/// are checked against where the dump places tensors. Fails if that shows it to be another dump's, or
/// damaged.
DebugBuffer check_buffer(const Timings& timings, std::uint32_t dump, DebugBuffer buffer);

}  // namespace etinspect
