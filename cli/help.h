#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace etinspect {

inline constexpr std::string_view kVersion = ETINSPECT_VERSION;
inline constexpr std::string_view kTagline = "shows where an ExecuTorch model's time goes";
inline constexpr std::string_view kStatuses =
    "0: done, and every gate passed. 1: a gate failed. 2: bad usage, unusable input or a failed write. "
    "3: a gate had too little data to decide.";

/// `is_top_level` adds the list of commands.
std::string help_text(Command& command, bool is_top_level, std::optional<std::size_t> width);

/// An option's help, with its choices and its other spellings.
std::string description_of(const Option& option);

/// "-o, --output FILE"
std::string usage_of(const Option& option);

}  // namespace etinspect
