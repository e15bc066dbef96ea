#include "load/pte/target_chip.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "chip_options_generated.h"
#include "load/checked_tables.h"

namespace etinspect {
namespace {

/// Chip names, by the SoC number in Qualcomm's SDK.
constexpr auto kQualcommChips = std::to_array<std::pair<int, std::string_view>>({
    {30, "SM8350"},   {36, "SM8450"},   {39, "SA8295"},   {42, "SM8475"},   {43, "SM8550"},
    {45, "SXR1230P"}, {46, "SSG2115P"}, {52, "SA8255"},   {53, "SXR2230P"}, {57, "SM8650"},
    {58, "SSG2125P"}, {60, "SC8380XP"}, {62, "SA8540"},   {68, "SM8635"},   {69, "SM8750"},
    {70, "SM7675"},   {72, "SA8797"},   {75, "SXR2330P"}, {77, "QCS9100"},  {87, "SM8850"},
    {88, "SC8480XP"}, {93, "QCM6490"},  {95, "SAR2230P"}, {96, "SW6100"},   {97, "SM8845"},
});

template <typename Root>
const Root* options_in(std::string_view bytes) {
  flatbuffers::Verifier verifier = verifier_of(bytes);
  return bytes.size() >= 12 && verifier.VerifyBuffer<Root>(nullptr) ? flatbuffers::GetRoot<Root>(bytes.data())
                                                                    : nullptr;
}

std::optional<std::string> qualcomm_chip(std::string_view spec) {
  const auto* options = options_in<wire::chip::QualcommOptions>(spec);
  const int number = options != nullptr && options->chip() != nullptr ? options->chip()->number() : 0;
  if (number == 0) return std::nullopt;
  const auto* known = std::ranges::find(kQualcommChips, number, &std::pair<int, std::string_view>::first);
  return known != kQualcommChips.end() ? std::string(known->second) : fmt::format("Qualcomm SoC {}", number);
}

std::optional<std::string> samsung_chip(std::string_view spec) {
  const auto* chip = options_in<wire::chip::Chip>(spec);
  if (chip == nullptr || chip->number() == 0) return std::nullopt;
  return fmt::format("E{}", chip->number());
}

std::optional<std::string> chip_in_text(std::string_view name) {
  constexpr std::size_t kLongestName = 64;
  name = trim(name);
  if (name.empty() || name.size() > kLongestName || !is_plain_ascii(name)) return std::nullopt;
  return std::string(name);
}

}  // namespace

std::optional<std::string> target_chip(std::string_view key, std::string_view value) {
  if (key == "qnn_compile_spec") return qualcomm_chip(value);
  if (key == "enn_compile_options") return samsung_chip(value);
  // Arm and NXP use the first key, and MediaTek the second.
  if (key == "target" || key == "platform-config") return chip_in_text(value);
  // Arm's older releases name the NPU only among the flags for its compiler.
  constexpr std::string_view kFlag = "--accelerator-config=";
  if (key == "compile_flags" && contains(value, kFlag))
    return chip_in_text(before(after_last(value, kFlag), " "));
  return std::nullopt;
}

}  // namespace etinspect
