#pragma once

#include <memory>

#include "model/event.h"
#include "model/timings.h"

namespace etinspect {

/// How many runs `dump` holds. Fails if its root is damaged.
std::size_t count_runs(const Dump& dump);

/// Everything that reads a dump's events uses this class. It verifies each run just before reading it, so the
/// run is still in the CPU's cache.
class RunReader {
 public:
  /// New events are added to `events`.
  explicit RunReader(EventTable& events);
  RunReader(const RunReader&) = delete;
  RunReader& operator=(const RunReader&) = delete;
  ~RunReader();

  /// Reads run `index` of the dump. The result is valid until the next call. Errors name the dump.
  const RunLog& read(const Dump& dump, std::size_t index);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

}  // namespace etinspect
