#include "link/symbols.h"

namespace etinspect {
namespace {

/// For each argument of an XNNPACK call, the position of the located node that computes it.
std::unordered_map<SlotId, std::size_t> makers_of_arguments(const XnnGraph& blob,
                                                            const std::vector<SlotId>& arguments,
                                                            const std::vector<Location>& locations) {
  std::unordered_map<SlotId, std::size_t> makers;
  std::vector<std::optional<std::size_t>> maker_of_value(blob.values.size());
  for (std::size_t i = 0; i < locations.size(); ++i) {
    const XnnNode& node = blob.nodes[i];
    std::optional<std::size_t> maker = locations[i].is_linked() ? std::optional(i) : std::nullopt;
    // A change of layout or of type that the backend added belongs with the value that it changes.
    if (node.inputs.size() == 1 && (!node.handle || node.type == "Convert"))
      maker = maker_of_value[node.inputs.front()];
    for (const std::uint32_t output : node.outputs) {
      maker_of_value[output] = maker;
      const std::size_t position = blob.values[output].argument.value_or(arguments.size());
      if (maker && position < arguments.size()) makers[arguments[position]] = *maker;
    }
  }
  return makers;
}

}  // namespace

Symbols::Symbols(const EtRecord* record, const Program* program) {
  if (record != nullptr) {
    for (const Method& method : record->methods) methods_[method.name].files.symbols = &method;
  }
  if (program != nullptr) {
    for (const ProgramMethod& method : program->methods) methods_[method.name].files.planned = &method;
  }
}

const Location& Symbols::of_instruction(std::string_view method, InstructionId id) {
  static const Location kNowhere;
  KnownMethod* known = find(method);
  if (known == nullptr) return kNowhere;
  const auto [entry, is_new] = known->instructions.try_emplace(id);
  if (is_new) entry->second = known->symbols->of_instruction(id);
  return entry->second;
}

const Location& Symbols::of_blob_node(std::string_view method, InstructionId id, std::size_t position) {
  const std::vector<Location>& nodes = blob_at(method, id).nodes;
  return position < nodes.size() && nodes[position].module ? nodes[position] : of_instruction(method, id);
}

const Location& Symbols::of_value(std::string_view method, InstructionId id, SlotId value) {
  const Blob& blob = blob_at(method, id);
  const auto maker = blob.makers.find(value);
  return maker == blob.makers.end() ? of_instruction(method, id) : of_blob_node(method, id, maker->second);
}

Symbols::KnownMethod* Symbols::find(std::string_view method) {
  const auto found = methods_.find(method);
  if (found == methods_.end()) return nullptr;
  KnownMethod& known = found->second;
  if (!known.symbols) known.symbols.emplace(known.files);
  return &known;
}

const Symbols::Blob& Symbols::blob_at(std::string_view method, InstructionId id) {
  static const Blob kNoBlob;
  KnownMethod* known = find(method);
  const Instruction* call = known != nullptr ? known->files.plan().find(id) : nullptr;
  if (call == nullptr || !call->delegate) return kNoBlob;
  const auto [entry, is_new] = known->blobs.try_emplace(id);
  Blob& blob = entry->second;
  if (!is_new) return blob;
  blob.nodes = known->symbols->of_blob_nodes(id);
  if (call->delegate->xnnpack && !blob.nodes.empty())
    blob.makers = makers_of_arguments(*call->delegate->xnnpack,
                                      known->files.plan().tensors_in(call->arguments), blob.nodes);
  return blob;
}

}  // namespace etinspect
