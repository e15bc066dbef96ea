#pragma once

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// A mutable buffer that a method reads, and whose first value the .pte does not store.
struct UninitializedBuffer {
  const ProgramMethod* method = nullptr;
  const TensorSlot* tensor = nullptr;
  /// As in the model, such as "gain.level". Empty if neither file says.
  std::string name;
  /// What `InitializedMutableBufferPass` finds it by, such as "gain_level". Empty without an ETRecord.
  std::string pattern;
};

/// Leaves out KV caches, whose slots are written before they count, and buffers that are only overwritten.
/// `record` may be null; if not, it has been seen to fit the program.
std::vector<UninitializedBuffer> uninitialized_buffers(const Program& program, const EtRecord* record);
/// Adds the note `uninitialized-state` if there are any.
void note_uninitialized_state(const Program& program, const EtRecord* record, Diagnostics& diagnostics);

/// The methods whose plans put their mutable buffers in one common planned buffer; none if each has its own.
std::vector<const ProgramMethod*> methods_sharing_state(const Program& program);
/// Adds the note `shared-state` if there are any.
void note_shared_state(const Program& program, Diagnostics& diagnostics);

}  // namespace etinspect
