#pragma once

#include <filesystem>
#include <string>

namespace etinspect::bench {

/// Writes made-up programs into `folder`, one of them with 4 GiB of weights.
void make_program_inputs(const std::filesystem::path& folder);

/// Prints how `program`, `size` and `memory` fare on those, as Markdown.
void measure_programs(const std::string& inspect, const std::filesystem::path& folder);

}  // namespace etinspect::bench
