#include "program/footprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "base/lists.h"
#include "link/symbols.h"

namespace etinspect {
namespace {

// The bytes that ExecuTorch's own structures take, fitted to measured heaps.
constexpr std::uint64_t kHeapPerProgram = 4000;
constexpr std::uint64_t kHeapPerMethod = 1000;
constexpr std::uint64_t kHeapPerValue = 100;
constexpr std::uint64_t kHeapPerInstruction = 100;

/// A saturating add. It stops at a size that no device has, so that the sum over a damaged program cannot
/// wrap around and pass a budget.
void add_bytes(std::uint64_t& total, std::uint64_t more) {
  constexpr std::uint64_t kMost = std::uint64_t{1} << 62U;
  total = std::min(total + std::min(more, kMost), kMost);
}

class FootprintBuilder {
 public:
  explicit FootprintBuilder(const Program& program) : program_(program) {}

  void add(const ProgramMethod& method) {
    std::uint64_t runtime = kHeapPerMethod + kHeapPerValue * method.plan.values.size() +
                            kHeapPerInstruction * method.plan.instructions.size();
    NodeHeap packed;
    // Every delegate that a method lists is loaded apart, even if another has the same weights.
    for (const ListedDelegate& listed : method.delegates) {
      const DelegateHeap* heap = heap_of(*listed.delegate);
      if (heap == nullptr || !heap->is_complete) unknown_.insert(listed.delegate->backend);
      if (heap == nullptr) continue;
      const NodeHeap& of_nodes = sums_.at(listed.delegate.get());
      add_bytes(packed.weight_bytes, of_nodes.weight_bytes);
      add_bytes(packed.indirection_bytes, of_nodes.indirection_bytes);
      add_bytes(runtime, heap->runtime_bytes);
      shared_workspace_ = std::max(shared_workspace_, heap->workspace_bytes);
    }
    declared_workspace_ = std::max(declared_workspace_, declared_workspace(method).value_or(0));
    add_part({&method, HeapKind::kPlanned, method.planned_bytes(), false});
    add_part({&method, HeapKind::kDelegateWeights, packed.weight_bytes});
    add_part({&method, HeapKind::kDelegateIndirection, packed.indirection_bytes});
    // A language model has a dozen methods that only return a constant, and they are not worth a part each.
    if (method.plan.instructions.empty()) {
      shared_runtime_ += runtime;
    } else {
      add_part({&method, HeapKind::kRuntime, runtime});
    }
  }

  Footprint take() {
    add_part({nullptr, HeapKind::kDelegateWorkspace, shared_workspace_ + declared_workspace_,
              shared_workspace_ > 0});
    add_part({nullptr, HeapKind::kRuntime, shared_runtime_});
    footprint_.unknown.assign(unknown_.begin(), unknown_.end());
    return std::move(footprint_);
  }

 private:
  /// Null if the backend cannot tell.
  const DelegateHeap* heap_of(const Delegate& delegate) {
    if (const auto known = footprint_.blobs.find(&delegate); known != footprint_.blobs.end())
      return &known->second;
    const Backend* backend = find_backend(delegate.backend, {});
    if (backend == nullptr || backend->heap_of == nullptr) return nullptr;
    std::optional<DelegateHeap> heap = backend->heap_of(delegate, program_.weights);
    if (!heap) return nullptr;
    NodeHeap& sum = sums_[&delegate];
    for (const NodeHeap& node : heap->nodes) {
      add_bytes(sum.weight_bytes, node.weight_bytes);
      add_bytes(sum.indirection_bytes, node.indirection_bytes);
    }
    return &(footprint_.blobs[&delegate] = std::move(*heap));
  }

  void add_part(const HeapPart& part) {
    if (part.bytes > 0) footprint_.parts.push_back(part);
  }

  const Program& program_;
  Footprint footprint_;
  /// For each blob, the sum over its nodes.
  std::unordered_map<const Delegate*, NodeHeap> sums_;
  std::set<std::string> unknown_;
  /// All partitions of all methods use one workspace, which grows to the largest need.
  std::uint64_t shared_workspace_ = 0;
  std::uint64_t declared_workspace_ = 0;
  std::uint64_t shared_runtime_ = kHeapPerProgram;
};

}  // namespace

std::string_view name_of(HeapKind kind) {
  constexpr std::array<std::string_view, 5> kNames = {"planned", "delegate weights", "delegate indirection",
                                                      "delegate workspace", "runtime"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::uint64_t Footprint::heap_bytes() const {
  std::uint64_t total = 0;
  for (const HeapPart& part : parts) add_bytes(total, part.bytes);
  return total;
}

Footprint footprint_of(const Program& program) { return footprint_of(program, pointers_to(program.methods)); }

Footprint footprint_of(const Program& program, std::span<const ProgramMethod* const> methods) {
  FootprintBuilder builder(program);
  for (const ProgramMethod* method : methods) builder.add(*method);
  return builder.take();
}

std::vector<ModuleHeap> heap_by_module(const DescribedProgram& described, const Footprint& footprint,
                                       std::span<const MemoryPlan> plans, const ModuleDetail& detail) {
  Symbols symbols(described.record.get(), described.program.get());
  std::map<std::string, ModuleHeap> by_key;
  std::map<HeapKind, std::uint64_t> unowned;
  for (const HeapPart& part : footprint.parts) unowned[part.kind] += part.bytes;
  const auto give = [&](const Location& owner, HeapKind kind, std::uint64_t ModuleHeap::*part,
                        std::uint64_t bytes) {
    bytes = std::min(bytes, unowned[kind]);
    if (bytes == 0) return;
    ModuleHeap& heap = by_key[owner.module ? shortened_module(*owner.module, detail) : "(no module)"];
    heap.*part += bytes;
    heap.bytes += bytes;
    unowned[kind] -= bytes;
  };
  for (const MemoryPlan& plan : plans) {
    const ProgramMethod& method = *plan.method;
    for (const PlannedTensor& tensor : plan.tensors) {
      if (tensor.is_state())
        give(location_of_tensor(symbols, method, tensor), HeapKind::kPlanned, &ModuleHeap::state_bytes,
             tensor.bytes);
    }
    for (const ListedDelegate& listed : method.delegates) {
      const auto blob = footprint.blobs.find(listed.delegate.get());
      if (blob == footprint.blobs.end() || !listed.first_call) continue;
      for (std::size_t i = 0; i < blob->second.nodes.size(); ++i) {
        const NodeHeap& node = blob->second.nodes[i];
        const Location& owner = symbols.of_blob_node(method.name, *listed.first_call, i);
        give(owner, HeapKind::kDelegateWeights, &ModuleHeap::weight_bytes, node.weight_bytes);
        give(owner, HeapKind::kDelegateIndirection, &ModuleHeap::indirection_bytes, node.indirection_bytes);
      }
    }
  }
  for (const auto& [kind, bytes] : unowned) {
    if (bytes > 0) by_key[fmt::format("({})", name_of(kind))].bytes += bytes;
  }
  std::vector<ModuleHeap> modules;
  for (auto& [key, heap] : by_key) modules.emplace_back(std::move(heap)).key = key;
  std::ranges::stable_sort(modules, std::greater(), &ModuleHeap::bytes);
  return modules;
}

}  // namespace etinspect
