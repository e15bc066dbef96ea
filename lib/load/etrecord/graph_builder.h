#pragma once

#include "load/etrecord/graph_json.h"
#include "model/record.h"

namespace etinspect {

/// True if the graph was saved after the final program was emitted, which overwrites its debug handles
/// with instruction ids.
bool was_saved_late(const SavedGraph& graph);

/// Resolves names, splices in lowered modules and repairs misleading metadata. If the graph was saved late,
/// its debug handles are restored from `instructions`.
Graph build_graph(const SavedProgram& program, const std::map<InstructionId, Instruction>& instructions);

}  // namespace etinspect
