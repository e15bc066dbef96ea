#pragma once

#include <string>

#include "base/bytes.h"
#include "compile/compile_trace.h"

namespace etinspect {

/// Reads a TORCH_TRACE log or tlparse's chromium_events.json, gzipped or not. Fails if it holds no event.
CompileTrace read_compile_trace(const std::string& name, const Bytes& file, bool may_be_empty = false);

/// The files to read in a TORCH_TRACE folder, or in tlparse's output. Read them with `may_be_empty`, since a
/// worker process leaves a log without events.
std::vector<std::string> traces_in_folder(const std::string& folder);

}  // namespace etinspect
