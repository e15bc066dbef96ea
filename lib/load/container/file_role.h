#pragma once

#include "base/bytes.h"

namespace etinspect {

/// Which of a recording's files something is. It may be gzipped, and a program or a .ptd may be a C array.
enum class FileRole { kDump, kRecord, kProgram, kBundledProgram, kWeights, kUnknown };

/// Does not read logs, so a dump inside text is `kUnknown`; see `holds_dump`.
FileRole role_of(const Bytes& file);

}  // namespace etinspect
