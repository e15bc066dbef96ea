#pragma once

#include <string>

#include "model/program.h"

namespace etinspect {

/// Reads a .pte or a .bpte. Everything is verified first, so later stages need check no index or range.
Program load_program(const std::string& name, const Bytes& file);

}  // namespace etinspect
