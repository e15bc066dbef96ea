#pragma once

#include <string>
#include <vector>

namespace etinspect::bench {

using CommandLine = std::vector<std::string>;

struct Cost {
  double seconds = 0;
  double megabytes = 0;
};

/// Runs the commands in turn, `rounds` times over, so that a busy spell slows them all alike. Returns each
/// one's median wall time and peak memory. Fails if one ends with a status other than 0.
std::vector<Cost> side_by_side(const std::vector<CommandLine>& commands, int rounds);

/// Runs it once, and discards its output.
int status_of(const CommandLine& command);

}  // namespace etinspect::bench
