#pragma once

#include <string>

#include "base/bytes.h"
#include "model/budget.h"

namespace etinspect {

/// Reads a budget file: JSON that may have comments and trailing commas. An unknown key or a bad value is an
/// error that names its line.
Budget read_budget(const std::string& name, const Bytes& file);

/// Writes a budget as JSON, with one rule on each line.
std::string budget_text(const Budget& budget);

}  // namespace etinspect
