#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// Fails if the file at `path` may be a recording: a dump in any wrapping, a record, a program, a compile
/// trace or a debug buffer. A buffer has no signature, so all binary data is kept but for an earlier output
/// of the same kind, which starts like `start`, the first bytes to be written.
void refuse_to_replace_recording(const std::string& path, std::string_view start);

}  // namespace etinspect
