// Starting another program. os_launch_posix.cpp and os_launch_windows.cpp each implement it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace etinspect::os {

/// The path of this program's file, with links followed.
std::optional<std::string> own_executable();

/// Runs `program` with this process's streams. A name without a folder is looked for on the PATH. On POSIX it
/// replaces this process, so that signals reach it; on Windows its status is returned. Null if there is no
/// such program.
std::optional<int> hand_over_to(const std::string& program, const std::vector<std::string>& arguments);

}  // namespace etinspect::os
