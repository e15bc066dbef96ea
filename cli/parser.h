#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace etinspect {

/// Fills in the command's members.
void parse_options(Command& command, std::vector<std::string> arguments);

}  // namespace etinspect
