#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace etinspect {

/// Fills in the command's members from `arguments`, which do not include the command's name.
void parse_options(Command& command, std::vector<std::string> arguments);

}  // namespace etinspect
