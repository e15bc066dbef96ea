#pragma once

#include <string>
#include <vector>

#include "model/timings.h"

namespace etinspect {

/// The dumps in a file, however they travelled: padded, gzipped, in base64 or in a console log.
std::vector<Dump> unwrap_dumps(const std::string& name, const Bytes& file);

/// The debug buffer in a file: the file itself, or what it holds if it is gzipped or a console log.
Bytes unwrap_debug_buffer(const Bytes& file);

}  // namespace etinspect
