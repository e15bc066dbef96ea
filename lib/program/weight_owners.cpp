#include "program/weight_owners.h"

#include "base/error.h"
#include "link/symbols.h"

namespace etinspect {
namespace {

class OwnerFinder {
 public:
  OwnerFinder(const Program& program, const EtRecord* record) : symbols_(record, &program) {
    owners_.weights.resize(program.weights.size());
  }

  void add(const ProgramMethod& method) {
    for (const auto& [id, instruction] : method.plan.instructions) {
      std::optional<WeightOwner> owner;
      for (const SlotId value : method.plan.tensors_in(instruction.arguments)) {
        const std::optional<WeightId> weight = method.plan.tensor(value)->weight;
        if (!weight || owners_.weights[*weight].method != nullptr) continue;
        if (!owner) owner = owner_at(method, id);
        owners_.weights[*weight] = *owner;
      }
      if (instruction.delegate && !owners_.blobs.contains(instruction.delegate.get()))
        add_blob(method, id, *instruction.delegate);
    }
    for (const SlotId value : method.plan.tensors_in(method.outputs))
      claim(method.plan.tensor(value)->weight, {&method, "(result)"});
  }

  WeightOwners take() { return std::move(owners_); }

 private:
  WeightOwner owner_at(const ProgramMethod& method, InstructionId id) {
    const Instruction& instruction = method.plan.instructions.at(id);
    return {&method, instruction.backend.value_or(instruction.op),
            symbols_.of_instruction(method.name, id).module};
  }

  void add_blob(const ProgramMethod& method, InstructionId id, const Delegate& delegate) {
    const WeightOwner& whole = owners_.blobs[&delegate] = owner_at(method, id);
    if (const std::optional<XnnGraph>& graph = delegate.xnnpack) {
      for (std::size_t i = 0; i < graph->nodes.size(); ++i) {
        const XnnNode& node = graph->nodes[i];
        const WeightOwner owner{&method, fmt::format("XNNPACK {}", node.type),
                                symbols_.of_blob_node(method.name, id, i).module};
        for (const std::uint32_t input : node.inputs) {
          claim(graph->values[input].weight, owner);
          claim(graph->values[input].scales, owner);
        }
      }
    }
    if (const std::optional<VulkanGraph>& graph = delegate.vulkan) {
      for (std::size_t i = 0; i < graph->size(); ++i) {
        for (const WeightId weight : (*graph)[i].weights)
          claim(weight, {&method, (*graph)[i].name, symbols_.of_blob_node(method.name, id, i).module});
      }
    }
    for (const WeightId weight : delegate.weights.value_or(std::vector<WeightId>())) claim(weight, whole);
  }

  void claim(std::optional<WeightId> weight, const WeightOwner& owner) {
    if (weight && owners_.weights[*weight].method == nullptr) owners_.weights[*weight] = owner;
  }

  Symbols symbols_;
  WeightOwners owners_;
};

}  // namespace

WeightOwners owners_of(const Program& program, const EtRecord* record) {
  OwnerFinder finder(program, record);
  for (const ProgramMethod& method : program.methods) finder.add(method);
  return finder.take();
}

}  // namespace etinspect
