#include "numerics/debug_buffer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/etdump/timings_loader.h"

namespace etinspect {
namespace {

struct Stretch {
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const { return start + size; }
  [[nodiscard]] std::string_view in(std::string_view bytes) const {
    return bytes.substr(std::min<std::uint64_t>(start, bytes.size()), size);
  }
};

/// Each of a run's results with each earlier value of its type and size. A result is logged twice, first as
/// an instruction's output, so at least one pair holds the same bytes.
using Twins = std::vector<std::pair<Stretch, Stretch>>;

/// What a dump says of its buffer.
struct BufferMap {
  /// By their starts.
  std::vector<Stretch> tensors;
  std::vector<Twins> twins;
  std::uint64_t end = 0;
  /// The starts of the tensors of floats, ascending.
  std::vector<std::uint64_t> float_starts;
};

std::optional<Stretch> stretch_of(const LoggedValue& value) {
  const std::uint64_t size = element_count(value.layout.sizes) * info(value.layout.dtype).bytes;
  if (value.scalar || value.offset < 0 || size == 0) return std::nullopt;
  return Stretch{static_cast<std::uint64_t>(value.offset), size};
}

/// Empty unless the last instruction logged its outputs: with a filter, or at a lower level, it does not.
Twins possible_twins(const RunLog& log, const EventTable& events) {
  constexpr std::size_t kMostResults = 8;
  const auto last = std::find_if(log.values.rbegin(), log.values.rend(),
                                 [](const LoggedValue& value) { return value.instruction; });
  const auto call = std::find_if(log.occurrences.rbegin(), log.occurrences.rend(),
                                 [&](const Occurrence& each) { return events[each.event].instruction; });
  if (last == log.values.rend() || last->delegate_id || call == log.occurrences.rend() ||
      events[call->event].instruction != last->instruction ||
      static_cast<std::size_t>(last - log.values.rbegin()) > kMostResults) {
    return {};
  }
  Twins pairs;
  for (auto result = log.values.rbegin(); result != last; ++result) {
    const std::optional<Stretch> copy = stretch_of(*result);
    for (auto value = last; copy && value != log.values.rend(); ++value) {
      const std::optional<Stretch> first =
          value->layout.dtype == result->layout.dtype ? stretch_of(*value) : std::nullopt;
      if (first && first->size == copy->size) pairs.emplace_back(*first, *copy);
    }
  }
  // A result may be a part of what the last kernel wrote, or one of the method's inputs.
  const std::optional<Stretch> written = stretch_of(*last);
  const bool has_last = written && std::ranges::any_of(pairs, [&](const auto& pair) {
                          return pair.first.start == written->start;
                        });
  return has_last ? pairs : Twins();
}

BufferMap map_of_buffer(const Timings& timings, std::uint32_t dump) {
  std::vector<const Run*> runs;
  auto run = std::ranges::lower_bound(timings.runs, dump, {}, &Run::dump);
  for (; run != timings.runs.end() && run->dump == dump; ++run) runs.push_back(&*run);
  BufferMap map;
  revisit_runs(timings, runs, [&](std::size_t, const RunLog& log) {
    for (const LoggedValue& value : log.values) {
      const std::optional<Stretch> stretch = stretch_of(value);
      if (!stretch) continue;
      map.end = std::max(map.end, map.tensors.emplace_back(*stretch).end());
      if (value.layout.dtype == DType::kFloat32) map.float_starts.push_back(stretch->start);
    }
    if (auto pairs = possible_twins(log, timings.events); !pairs.empty())
      map.twins.push_back(std::move(pairs));
  });
  std::ranges::sort(map.tensors, {}, &Stretch::start);
  std::ranges::sort(map.float_starts);
  return map;
}

bool is_zeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

/// Any buffer has stretches of one value, so two of them are no sign of a copy. A float's NaN is rare enough.
bool is_distinctive(std::string_view bytes) {
  constexpr std::size_t kWord = 4;
  if (bytes.empty() || bytes.find_first_not_of(bytes.front()) == std::string_view::npos) return false;
  if (bytes.size() <= kWord || bytes.substr(kWord) != bytes.substr(0, bytes.size() - kWord)) return true;
  float value = 0;
  std::memcpy(&value, bytes.data(), kWord);
  return std::isnan(value);
}

/// As in a copy that stopped early. A result of zeros, which is logged twice, is not enough.
bool ends_in_zeros(const BufferMap& map, std::string_view bytes) {
  constexpr std::size_t kTensors = 3;
  if (map.float_starts.size() < kTensors || bytes.size() < map.end) return false;
  const std::uint64_t start = map.float_starts[map.float_starts.size() - kTensors];
  return is_zeros(Stretch{start, map.end - start}.in(bytes));
}

/// The runtime aligns each tensor to 64 bytes and, in newer releases, clears the gap.
bool has_data_between_tensors(const BufferMap& map, std::string_view bytes) {
  constexpr std::uint64_t kAlignment = 64;
  std::uint64_t covered = 0;
  for (const Stretch& tensor : map.tensors) {
    const std::uint64_t gap = tensor.start - std::min(covered, tensor.start);
    if (gap < kAlignment && !is_zeros(Stretch{covered, gap}.in(bytes))) return true;
    covered = std::max(covered, tensor.end());
  }
  return !is_zeros(Stretch{map.end, kAlignment}.in(bytes));
}

/// Bright pixels can pass for text, but then the file has just the size of its tensors, and no lines.
Bytes decode_if_text(const Bytes& bytes, const BufferMap& map) {
  if (!is_text(decode_text(bytes.slice(0, 256)).view()) ||
      (bytes.size() <= map.end && !contains(bytes.view(), "\n")))
    return bytes;
  const Bytes text = decode_text(bytes);
  if (!is_text(text.view())) return bytes;
  std::string digits;
  for (const std::string_view line : split_lines(text.view()))
    digits += line.starts_with("-----") ? "" : line;
  if (auto decoded = decode_base64(digits)) return Bytes(std::move(*decoded));
  // Small whole numbers in 16 bits pass for UTF-16.
  if (text.size() + 3 < bytes.size()) return bytes;
  fail("is text, but neither base64 nor a console log with a debug buffer in it");
}

}  // namespace

DebugBuffer check_buffer(const Timings& timings, std::uint32_t dump, DebugBuffer buffer) {
  const BufferMap map = map_of_buffer(timings, dump);
  if (map.tensors.empty()) return buffer;
  buffer.bytes = within(buffer.name, [&] { return decode_if_text(buffer.bytes, map); });
  const std::string_view bytes = buffer.bytes.view();
  const bool has_strays = has_data_between_tensors(map, bytes);
  const std::size_t added = count_only_crlf(bytes);
  if (added > 0 && (has_strays || bytes.size() - added == map.end))
    within(buffer.name, [&] { fail_text_mode_copy(added); });
  bool is_confirmed = false;
  for (const Twins& pairs : map.twins) {
    // A buffer that is too short is refused when the missing tensors are asked for.
    if (pairs.front().second.end() > bytes.size()) continue;
    const auto is_equal = [&](const auto& pair) { return pair.first.in(bytes) == pair.second.in(bytes); };
    if (std::ranges::none_of(pairs, is_equal)) {
      fail(
          "{}: is not the debug buffer of {}, or is damaged: a result in it differs from the output that it "
          "is a copy of",
          buffer.name, timings.dumps[dump].name);
    }
    // Other values repeat in any model's buffer, so only the last kernel's output confirms.
    const std::uint64_t last =
        std::ranges::max(pairs, {}, [](const auto& pair) { return pair.first.start; }).first.start;
    is_confirmed |= std::ranges::any_of(pairs, [&](const auto& pair) {
      return pair.first.start == last && is_equal(pair) && is_distinctive(pair.first.in(bytes));
    });
  }
  if (has_strays && !is_confirmed) buffer.doubt = "it has data where the dump places no tensor";
  if (ends_in_zeros(map, bytes)) buffer.doubt = "its last tensors are all zeros";
  return buffer;
}

}  // namespace etinspect
