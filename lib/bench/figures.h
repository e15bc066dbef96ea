#pragma once

#include <string>
#include <string_view>

#include "bench/process.h"

namespace etinspect::bench {

CommandLine operator+(CommandLine first, const CommandLine& second);

/// "82 ms, 71 MB".
std::string cost_text(const Cost& cost);

/// Prints at once, since the next row may take a while.
void print_line(std::string_view line);

/// Times both commands, and prints a row of a table: the task, each command's cost, and the ratio of the
/// times.
void print_ratio(std::string_view work, const CommandLine& ours, std::string_view other_name,
                 const CommandLine& other, int rounds);

/// How many times as long `large` takes as `small`.
std::string growth(const CommandLine& small, const CommandLine& large);

}  // namespace etinspect::bench
