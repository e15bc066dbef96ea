#pragma once

#include <vector>

#include "load/container/zip_archive.h"
#include "model/record.h"

namespace etinspect {

/// The methods that an ETRecord's three maps describe, by name, without their graphs.
std::vector<Method> read_instruction_maps(const ZipArchive& archive);

}  // namespace etinspect
