// Each map is {method: {instruction id as text: value}}.
#include "load/etrecord/instruction_maps.h"

#include <functional>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// One handle or a list. A pass can leave a null where a handle should be.
std::vector<DebugHandle> handles_in(const SortedJson& value) {
  std::vector<DebugHandle> handles;
  for (const SortedJson& handle : value) {
    if (handle.is_number_integer()) {
      handles.push_back(handle.get<DebugHandle>());
    } else if (!handle.is_null()) {
      fail("a debug handle is not an integer");
    }
  }
  return handles;
}

void read_delegate(const SortedJson& value, Instruction& instruction) {
  if (!value.contains("name") || !value["name"].is_string()) fail("a delegate has no name");
  instruction.kind = InstructionKind::kDelegate;
  instruction.backend = value["name"].get<std::string>();
  if (!value.contains("delegate_map") || !value["delegate_map"].is_object()) return;
  for (const auto& entry : value["delegate_map"].items()) {
    instruction.handles_by_delegate_id[entry.key()] = handles_in(entry.value());
  }
}

}  // namespace

std::vector<Method> read_instruction_maps(const ZipArchive& archive) {
  std::map<std::string, Method> methods;
  const auto read_map = [&](const std::string& entry,
                            const std::function<void(const SortedJson&, Instruction&)>& read) {
    const Bytes text = archive.read(entry);
    within(entry, [&] {
      const SortedJson map = parse_sorted_json(text.view());
      if (!map.is_object()) fail("is not a map of methods");
      for (const auto& method : map.items()) {
        if (!method.value().is_object()) fail("method '{}' has no map of instructions", method.key());
        auto& instructions =
            methods.try_emplace(method.key(), Method{method.key()}).first->second.plan.instructions;
        // JSON keys sort as text. Instructions are created in numeric order instead, so that they lie in
        // memory in the order in which they are read.
        std::map<InstructionId, const SortedJson*> by_id;
        for (const auto& item : method.value().items()) {
          const auto id = parse_number<InstructionId>(item.key());
          if (!id) fail("'{}' is not an instruction id", item.key());
          by_id[*id] = &item.value();
        }
        for (const auto& [id, value] : by_id) read(*value, instructions[id]);
      }
    });
  };
  read_map("debug_handle_map",
           [](const SortedJson& value, Instruction& into) { into.handles = handles_in(value); });
  read_map("delegate_map", read_delegate);
  if (const std::string entry = "instruction_id_to_num_outs_map"; archive.has(entry)) {
    read_map(entry, [](const SortedJson& value, Instruction& into) {
      if (value.is_number_unsigned()) into.output_count = value.get<std::size_t>();
    });
  }
  return mapped(methods, [](auto& entry) { return std::move(entry.second); });
}

}  // namespace etinspect
