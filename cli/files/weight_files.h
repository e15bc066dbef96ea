#pragma once

#include <string>
#include <vector>

#include "cli/files/operands.h"
#include "model/program.h"

namespace etinspect {

/// Gives a program its .ptd files: those in `named`, or else those beside `program_path` that hold its
/// external weights. Returns a sentence for each way in which they do not fit.
std::vector<std::string> attach_weight_files(Program& program, const std::string& program_path,
                                             const std::vector<std::string>& named, const ReadFile& read);

}  // namespace etinspect
