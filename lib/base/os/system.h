#pragma once

// All that differs by operating system. os_posix.cpp and os_windows.cpp each implement it.

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etinspect::os {

/// Called first in `main`. Afterwards the standard streams carry bytes unchanged, and a terminal takes UTF-8.
void prepare_process();

enum class Stream { kOutput, kError };
/// Whether it is a terminal that understands escape sequences.
bool is_terminal(Stream stream);
/// The columns of the terminal that standard output is.
std::optional<std::size_t> terminal_width();

/// A file mapped into memory. The mapping lasts as long as any copy of `start`, even once the file is closed.
struct Mapping {
  std::shared_ptr<const void> start;
  std::size_t size = 0;
};
/// `start` is null for what cannot be mapped: a pipe, an empty file, or one file too many. If the file
/// shrinks and a lost page is then read, the process ends with status 2 and a message that gives `name`.
Mapping map_file(std::FILE* file, std::string_view name);
/// Drops the pages of a part of a mapping from memory. They are read from the file again if they are touched.
void release_pages(std::string_view mapped);

/// Whether `path` names a stream, such as /dev/stdout or NUL. A stream must be written directly, and cannot
/// be replaced by renaming a temporary file.
bool names_stream(std::string_view path);

/// A lock between processes. It is released when its last copy is destroyed, or the process ends.
using Lock = std::shared_ptr<const void>;
/// Waits until no other process holds the lock for the file at the absolute `path`, which need not exist and
/// may be replaced meanwhile. Fails if the file's folder cannot be opened.
Lock lock_for_update(const std::string& path);

/// Expands wildcards such as `*.etdp` on Windows, whose shell does not. A pattern that matches nothing is
/// kept as it is.
std::vector<std::string> expand_wildcards(const std::vector<std::string>& paths);

}  // namespace etinspect::os
