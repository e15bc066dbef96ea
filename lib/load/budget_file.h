#pragma once

#include <string>

#include "base/bytes.h"
#include "model/budget.h"

namespace etinspect {

/// Reads a budget as people type it. Anything that it does not understand is an error with its line.
Budget read_budget(const std::string& name, const Bytes& file);

/// One rule to a line.
std::string budget_text(const Budget& budget);

}  // namespace etinspect
