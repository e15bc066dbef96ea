#pragma once

#include <filesystem>
#include <fstream>

#include "testing/support.h"

namespace etinspect::testing {

/// Writes a folder that lasts until the tests end. Each file is its path inside the folder, and its content.
inline std::string folder_with(const Entries& files) {
  std::string folder = scratch("") + ".folder";
  for (const auto& [name, content] : files) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << content;
  }
  return folder;
}

}  // namespace etinspect::testing
