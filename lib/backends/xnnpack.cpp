// XNNPACK logs one event per kernel, `<operator> (<layout, types>) <microkernel> #<n>`, end to end and in
// whole microseconds.
#include <algorithm>

#include "backends/backend.h"
#include "backends/xnnpack_alignment.h"
#include "base/text.h"

namespace etinspect {
namespace xnnpack {
namespace {

bool recognizes(BackendEvents events) {
  return std::ranges::all_of(events,
                             [](const BackendEvent& event) {
                               return contains(event.name, " #") && all_digits(after_last(event.name, " #"));
                             }) &&
         std::ranges::any_of(events, [](const BackendEvent& event) { return contains(event.name, " (N"); });
}

std::vector<Reading> read(BackendEvents events) { return std::vector<Reading>(events.size()); }

}  // namespace
}  // namespace xnnpack

extern const Backend kXnnpack{
    .id = "XnnpackBackend",
    .recognizes = xnnpack::recognizes,
    .read = xnnpack::read,
    .align = align_xnnpack,
    .profiling_hint = "build the backend, too, with -DEXECUTORCH_ENABLE_EVENT_TRACER=ON",
    .logs_kernels = true,
};

}  // namespace etinspect
