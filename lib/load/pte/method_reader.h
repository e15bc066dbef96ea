#pragma once

#include "load/pte/program_data.h"

namespace etinspect {

/// Turns one verified method into plain data, checking every index and place in it.
ProgramMethod read_method(const wire::pte::Method& saved, ProgramData& data, CopyAllowance& allowance);

}  // namespace etinspect
