#pragma once

#include "base/bytes.h"

namespace etinspect {

/// Which of a profile's three files something is, gzipped or not.
enum class FileRole { kDump, kRecord, kProgram, kBundledProgram, kUnknown };

/// Goes by the file's ends alone, so a dump inside text is unknown.
FileRole role_of(const Bytes& file);

/// Whether a file of unknown role holds a dump or shows that it was meant to.
bool hides_dump(const Bytes& file);

}  // namespace etinspect
