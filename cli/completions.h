#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// The script that completes commands, options and their values in "bash", "zsh" or "fish". Fails on any
/// other.
std::string completion_script(std::string_view shell);

}  // namespace etinspect
