#pragma once

#include <string>
#include <vector>

#include "cli/files/inputs.h"
#include "numerics/values.h"

namespace etinspect {

/// One build's logged values. The runs point into the profile's blocks, so this is moved and never copied.
struct LoggedBuild {
  Profile profile;
  std::vector<RunValues> runs;
};

/// Reads the values of `given`. Without `debug_buffer`, a folder stands for the values that the recorder put
/// into it, or else for its one dump that has a buffer of the same name: `debug.etdp` with `debug.bin`.
LoggedBuild read_logged_build(Inputs& inputs, const Source& given, const std::string& debug_buffer);

}  // namespace etinspect
