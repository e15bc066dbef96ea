#pragma once

#include "base/bytes.h"

namespace etinspect {

/// The part that a file plays in a recording. The file may be gzipped, and a .pte or a .ptd may be a C array.
enum class FileRole { kDump, kRecord, kProgram, kBundledProgram, kWeights, kUnknown };

/// Does not read logs, so a dump inside text is `kUnknown`; see `holds_dump`.
FileRole role_of(const Bytes& file);

}  // namespace etinspect
