// XNNPACK logs one event per kernel, `<operator> (<layout, types>) <microkernel> #<n>`, end to end and in
// whole microseconds.
#include <algorithm>

#include "backends/backend.h"
#include "backends/xnnpack/blob_alignment.h"
#include "backends/xnnpack/by_handle.h"
#include "backends/xnnpack/by_order.h"
#include "backends/xnnpack/heap.h"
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

Alignment align(BackendEvents events, const Partition& partition) {
  const Alignment by_order = align_by_order(events, partition);
  return partition.kernels.empty() ? by_order : align_by_handle(partition, by_order);
}

}  // namespace
}  // namespace xnnpack

extern const Backend kXnnpack{
    .id = "XnnpackBackend",
    .recognizes = xnnpack::recognizes,
    .read = xnnpack::read,
    .align = xnnpack::align,
    .align_blob = xnnpack::align_with_blob,
    .may_compile_to = xnnpack::may_compile_to,
    .align_compiled = xnnpack::align_compiled,
    .heap_of = xnnpack::heap_of,
    .profiling_hint = "build the backend, too, with -DEXECUTORCH_ENABLE_EVENT_TRACER=ON",
    .logs_kernels = true,
};

}  // namespace etinspect
