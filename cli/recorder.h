// `inspect record`. The recorder is a Python program, since it runs the model with the user's own ExecuTorch.
// It parses its own options and writes no report, so it is no `Command`.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace etinspect {

Usage recorder_usage();

/// Hands the arguments and the standard streams to `etinspect-record`, and ends with its status. Where the
/// operating system can, the recorder takes over this process, and the call does not return.
int run_recorder(const std::vector<std::string>& arguments);

}  // namespace etinspect
