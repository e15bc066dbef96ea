#include "testing/made_program.h"

#include <vector>

#include "program_generated.h"

namespace etinspect::testing {
namespace {

namespace pte = wire::pte;
using flatbuffers::Offset;

constexpr std::uint32_t kActivationBytes = 256;
constexpr std::int8_t kFloat32 = 6;
constexpr std::uint8_t kUnheardOf = 99;

Offset<pte::Value> tensor_value(flatbuffers::FlatBufferBuilder& out, std::int8_t dtype, std::uint64_t bytes,
                                std::uint32_t data, Offset<pte::Place> place) {
  const std::vector<std::int32_t> sizes = {1, static_cast<std::int32_t>(bytes / 4)};
  return pte::CreateValue(out, pte::Content::Tensor,
                          pte::CreateTensorDirect(out, dtype, &sizes, nullptr, data, place).Union());
}

Offset<pte::Method> made_method(flatbuffers::FlatBufferBuilder& out, const ProgramRecipe& recipe,
                                std::size_t index) {
  const auto activation = [&](std::size_t layer) {
    return tensor_value(out, kFloat32, kActivationBytes, 0,
                        pte::CreatePlace(out, 1, layer % 2 == 0 ? 0 : kActivationBytes));
  };
  std::vector<Offset<pte::Value>> values = {activation(0)};
  std::vector<Offset<pte::Instruction>> instructions;
  for (std::size_t layer = 1; layer <= recipe.layers; ++layer) {
    const auto input = static_cast<std::int32_t>(values.size() - 1);
    values.push_back(tensor_value(out, recipe.is_from_the_future ? std::int8_t{kUnheardOf} : kFloat32,
                                  recipe.weight_bytes,
                                  static_cast<std::uint32_t>(index * recipe.layers + layer), 0));
    values.push_back(activation(layer));
    const std::vector<std::int32_t> arguments = {input, input + 1, input + 2, input + 2};
    instructions.push_back(pte::CreateInstruction(out, pte::Action::KernelCall,
                                                  pte::CreateKernelCallDirect(out, 0, &arguments).Union()));
  }
  const std::vector<std::int32_t> inputs = {0};
  const std::vector<std::int32_t> outputs = {static_cast<std::int32_t>(values.size() - 1)};
  if (recipe.is_from_the_future) {
    values.push_back(pte::CreateValue(out, pte::Content{kUnheardOf}, pte::CreateUnread(out).Union()));
    instructions.push_back(
        pte::CreateInstruction(out, pte::Action{kUnheardOf}, pte::CreateUnread(out).Union()));
  }
  const std::vector chains = {pte::CreateChainDirect(out, &instructions)};
  const std::vector kernels = {pte::CreateKernelDirect(out, recipe.kernel.c_str(), "out")};
  const std::vector<std::int64_t> buffers = {0, 2LL * kActivationBytes};
  const std::string name = index == 0 ? "forward" : "method_" + std::to_string(index);
  return pte::CreateMethodDirect(out, name.c_str(), &values, &inputs, &outputs, &chains, &kernels, nullptr,
                                 &buffers);
}

template <typename Number>
void append_number(std::string& bytes, Number value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

MadeProgram make_program(const ProgramRecipe& recipe) {
  flatbuffers::FlatBufferBuilder out;
  std::vector<Offset<pte::Method>> methods;
  for (std::size_t index = 0; index < recipe.methods; ++index)
    methods.push_back(made_method(out, recipe, index));
  std::vector<std::uint64_t> offsets = {0};
  MadeProgram made;
  for (std::size_t i = 0; i < recipe.methods * recipe.layers; ++i, made.weight_bytes += recipe.weight_bytes)
    offsets.push_back(made.weight_bytes);
  const std::vector segments = {pte::CreateSegment(out, 0, made.weight_bytes)};
  pte::FinishProgramBuffer(out, pte::CreateProgramDirect(out, 0, &methods, nullptr, nullptr, &segments,
                                                         pte::CreateOffsetsDirect(out, 0, &offsets)));

  constexpr std::uint32_t kHeaderBytes = 32;
  const std::string_view tables(reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize());
  const std::uint64_t end = tables.size() + kHeaderBytes;
  append_number(made.tables, flatbuffers::ReadScalar<std::uint32_t>(tables.data()) + kHeaderBytes);
  made.tables += "ET12eh00";
  append_number(made.tables, kHeaderBytes);
  for (const std::uint64_t field : {end, end, made.weight_bytes}) append_number(made.tables, field);
  made.tables += tables.substr(8);
  return made;
}

}  // namespace etinspect::testing
