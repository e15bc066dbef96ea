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

/// A row of the work, its cost, the other command's, and their ratio.
void print_ratio(std::string_view work, const CommandLine& ours, std::string_view other_name,
                 const CommandLine& other, int rounds);

/// How many times longer `large` takes.
std::string growth(const CommandLine& small, const CommandLine& large);

}  // namespace etinspect::bench
