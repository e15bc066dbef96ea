#pragma once

#include <string>

#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// Why the ETRecord and the .pte cannot be from one export: they differ in methods, instructions, operators,
/// sizes or precision. Empty if they can be.
std::string misfit_between(const EtRecord& record, const Program& program);

}  // namespace etinspect
