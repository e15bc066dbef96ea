#pragma once

#include <string>

#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// Why the record cannot be from the export that made the program: other methods, instructions, operators,
/// sizes or precision. Empty if it can.
std::string misfit_between(const EtRecord& record, const Program& program);

}  // namespace etinspect
