#pragma once

#include <string>
#include <vector>

#include "model/timings.h"

namespace etinspect {

/// The dumps in a file, however they were stored: padded, gzipped, in base64 or in a console log. Fails,
/// naming the file and saying what it is instead, if there is none.
std::vector<Dump> unwrap_dumps(const std::string& name, const Bytes& file);

/// The same, but also accepts a console log that has NPU counters and no dump. Each session in the log (one
/// start of the runner) then becomes a `Dump` without bytes.
std::vector<Dump> unwrap_dumps_or_counters(const std::string& name, const Bytes& file);

/// Whether the file holds a dump, whole or damaged.
bool holds_dump(const Bytes& file);

/// Whether the file is a runner's log of NPU counters, as opposed to a note that mentions a counter.
bool holds_counters(const Bytes& file);

/// Keeps the first of dumps that are copies of each other. Equal dumps whose logs printed different counters,
/// token counts or debug buffers come from different sessions, as a simulator's can, and are all kept.
void drop_copies(std::vector<Dump>& dumps);

/// The debug buffer in a file: the file itself, or what it holds if it is gzipped or a console log.
Bytes unwrap_debug_buffer(const Bytes& file);

}  // namespace etinspect
