#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace etinspect {

inline constexpr std::string_view kVersion = ETINSPECT_VERSION;
inline constexpr std::string_view kTagline = "shows where an ExecuTorch model's time goes";
inline constexpr std::string_view kFilesHelp =
    "Name a folder from `inspect record`, or any of an ETDump (the runtime's times), a .pte (operators and "
    "shapes) and an ETRecord (modules and source lines), in any order. A dump may be gzipped, in base64 or "
    "inside a console log. `-` is standard input.";
inline constexpr std::string_view kStatuses =
    "0: done, and every gate passed. 1: a gate failed. 2: bad usage, unusable input or a failed write. "
    "3: a gate had too little data to decide.";

/// For `inspect --help`: the common uses, the commands and the common options. Help fits 80 columns, or
/// `terminal_width` if that is less.
std::string overview_help(std::optional<std::size_t> terminal_width);

/// For `inspect COMMAND --help`: its examples and all its options.
std::string command_help(Command& command, std::optional<std::size_t> terminal_width);

/// An option's help, with its choices and its other spellings.
std::string description_of(const Option& option);

/// "-o, --output FILE"
std::string usage_of(const Option& option);

}  // namespace etinspect
