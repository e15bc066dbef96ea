#pragma once

#include <cstdint>
#include <string>

#include "model/timings.h"

namespace etinspect {

struct DebugBuffer {
  std::string name;
  Bytes bytes;
  /// Why the buffer may belong to another dump; empty if nothing suggests that.
  std::string misfit;
};

/// The buffer of the dump at position `dump`, decoded if it is base64. A buffer has no header, so its bytes
/// are checked against where the dump places tensors. Fails if that shows it to be another dump's, or
/// damaged.
DebugBuffer check_buffer(const Timings& timings, std::uint32_t dump, DebugBuffer buffer);

}  // namespace etinspect
