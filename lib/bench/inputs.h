#pragma once

#include <filesystem>

namespace etinspect::bench {

/// Writes the benchmark's inputs, about 3 GB, into `folder`. `main.cpp` knows them by name.
void make_inputs(const std::filesystem::path& testdata, const std::filesystem::path& folder);

}  // namespace etinspect::bench
