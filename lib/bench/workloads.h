#pragma once

#include <string>
#include <vector>

#include "bench/process.h"
#include "bench/sections.h"

// Command lines, without the program, that more than one section times.
namespace etinspect::bench {

/// Each command that reads a dump, with the options that change how it works.
std::vector<CommandLine> dump_commands();

bool reads_values(const CommandLine& command);

/// `command` on `dumps`, with whatever else it needs. `diff` and `compare` get them on both sides.
CommandLine applied(const Setting& setting, const CommandLine& command, const CommandLine& dumps,
                    const std::string& record);

/// `command` on the generated inputs `stem`.etdp and `stem`.etrecord.
CommandLine on_input(const Setting& setting, const CommandLine& command, const std::string& stem);

/// `command` on `count` dumps of a transformer.
CommandLine on_pool(const Setting& setting, const CommandLine& command, int count);

}  // namespace etinspect::bench
