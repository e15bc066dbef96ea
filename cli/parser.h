#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace etinspect {

Options parse_options(const Command& command, std::vector<std::string> arguments);

}  // namespace etinspect
