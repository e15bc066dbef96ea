#pragma once

#include <string>

#include "base/bytes.h"
#include "compile/compile_trace.h"

namespace etinspect {

/// Reads a TORCH_TRACE log or tlparse's chromium_events.json, gzipped or not. Fails if it holds no event.
CompileTrace read_compile_trace(const std::string& name, const Bytes& file);

}  // namespace etinspect
