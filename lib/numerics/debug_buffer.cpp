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

struct BufferRange {
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const { return start + size; }
  [[nodiscard]] std::string_view in(std::string_view bytes) const {
    return bytes.substr(std::min<std::uint64_t>(start, bytes.size()), size);
  }
};

/// The runtime logs a result twice: as an instruction's output, and again at the end of the run. These are
/// the pairs of an earlier value and a result of the same type and size, so at least one holds equal bytes.
using PossibleCopies = std::vector<std::pair<BufferRange, BufferRange>>;

/// Where a dump places tensors in its buffer.
struct BufferMap {
  /// Sorted by their starts.
  std::vector<BufferRange> tensors;
  std::vector<PossibleCopies> copies;
  std::uint64_t end = 0;
  /// The starts of the tensors of floats, ascending.
  std::vector<std::uint64_t> float_starts;
};

std::optional<BufferRange> range_of(const LoggedValue& value) {
  const std::uint64_t size = element_count(value.layout.sizes) * info(value.layout.dtype).bytes;
  if (value.scalar || value.offset < 0 || size == 0) return std::nullopt;
  return BufferRange{static_cast<std::uint64_t>(value.offset), size};
}

/// Empty unless the last instruction logged its outputs: with a filter, or at a lower level, it does not.
PossibleCopies possible_copies(const RunLog& log, const EventTable& events) {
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
  PossibleCopies pairs;
  for (auto result = log.values.rbegin(); result != last; ++result) {
    const std::optional<BufferRange> copy = range_of(*result);
    for (auto value = last; copy && value != log.values.rend(); ++value) {
      const std::optional<BufferRange> first =
          value->layout.dtype == result->layout.dtype ? range_of(*value) : std::nullopt;
      if (first && first->size == copy->size) pairs.emplace_back(*first, *copy);
    }
  }
  // A result may be a part of what the last kernel wrote, or one of the method's inputs.
  const std::optional<BufferRange> written = range_of(*last);
  const bool has_last = written && std::ranges::any_of(pairs, [&](const auto& pair) {
                          return pair.first.start == written->start;
                        });
  return has_last ? pairs : PossibleCopies();
}

BufferMap map_of_buffer(const Timings& timings, std::uint32_t dump) {
  std::vector<const Run*> runs;
  auto run = std::ranges::lower_bound(timings.runs, dump, {}, &Run::dump);
  for (; run != timings.runs.end() && run->dump == dump; ++run) runs.push_back(&*run);
  BufferMap map;
  revisit_runs(timings, runs, [&](std::size_t, const RunLog& log) {
    for (const LoggedValue& value : log.values) {
      const std::optional<BufferRange> range = range_of(value);
      if (!range) continue;
      map.end = std::max(map.end, map.tensors.emplace_back(*range).end());
      if (value.layout.dtype == DType::kFloat32) map.float_starts.push_back(range->start);
    }
    if (auto pairs = possible_copies(log, timings.events); !pairs.empty())
      map.copies.push_back(std::move(pairs));
  });
  std::ranges::sort(map.tensors, {}, &BufferRange::start);
  std::ranges::sort(map.float_starts);
  return map;
}

bool is_zeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

/// False for one number repeated, such as zeros, which two unrelated buffers can share. A repeated NaN is
/// rare enough to count.
bool is_distinctive(std::string_view bytes) {
  constexpr std::size_t kWord = 4;
  if (bytes.empty() || bytes.find_first_not_of(bytes.front()) == std::string_view::npos) return false;
  if (bytes.size() <= kWord || bytes.substr(kWord) != bytes.substr(0, bytes.size() - kWord)) return true;
  float value = 0;
  std::memcpy(&value, bytes.data(), kWord);
  return std::isnan(value);
}

/// Whether the last three float tensors are all zeros, as in a buffer that was not copied to its end. Two
/// would not show that, since a result that really is all zeros is logged twice.
bool ends_in_zeros(const BufferMap& map, std::string_view bytes) {
  constexpr std::size_t kTensors = 3;
  if (map.float_starts.size() < kTensors || bytes.size() < map.end) return false;
  const std::uint64_t start = map.float_starts[map.float_starts.size() - kTensors];
  return is_zeros(BufferRange{start, map.end - start}.in(bytes));
}

/// Whether the padding after some tensor is not zero. The runtime aligns each tensor to 64 bytes and, in
/// newer releases, clears the gap.
bool has_data_between_tensors(const BufferMap& map, std::string_view bytes) {
  constexpr std::uint64_t kAlignment = 64;
  std::uint64_t covered = 0;
  for (const BufferRange& tensor : map.tensors) {
    const std::uint64_t gap = tensor.start - std::min(covered, tensor.start);
    if (gap < kAlignment && !is_zeros(BufferRange{covered, gap}.in(bytes))) return true;
    covered = std::max(covered, tensor.end());
  }
  return !is_zeros(BufferRange{map.end, kAlignment}.in(bytes));
}

/// Decodes a base64 buffer. A raw one of bright pixels can look like text too, but it is no longer than its
/// tensors and has no line breaks.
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
  // A raw buffer of small 16-bit integers looks like UTF-16 text.
  if (text.size() + 3 < bytes.size()) return bytes;
  fail("is text, but neither base64 nor a console log with a debug buffer in it");
}

}  // namespace

DebugBuffer check_buffer(const Timings& timings, std::uint32_t dump, DebugBuffer buffer) {
  const BufferMap map = map_of_buffer(timings, dump);
  if (map.tensors.empty()) return buffer;
  buffer.bytes = within(buffer.name, [&] { return decode_if_text(buffer.bytes, map); });
  const std::string_view bytes = buffer.bytes.view();
  const bool has_stray_data = has_data_between_tensors(map, bytes);
  const std::size_t added = count_only_crlf(bytes);
  if (added > 0 && (has_stray_data || bytes.size() - added == map.end))
    within(buffer.name, [&] { fail_text_mode_copy(added); });
  bool is_confirmed = false;
  for (const PossibleCopies& pairs : map.copies) {
    // A buffer that is too short is refused when the missing tensors are asked for.
    if (pairs.front().second.end() > bytes.size()) continue;
    const auto is_equal = [&](const auto& pair) { return pair.first.in(bytes) == pair.second.in(bytes); };
    if (std::ranges::none_of(pairs, is_equal)) {
      fail(
          "{}: is not the debug buffer of {}, or is damaged: a result in it differs from the output that it "
          "is a copy of",
          buffer.name, timings.dumps[dump].name);
    }
    // Another model's buffer may have equal values at these places by chance. Only a match with the last
    // kernel's output shows that it is this dump's.
    const std::uint64_t last =
        std::ranges::max(pairs, {}, [](const auto& pair) { return pair.first.start; }).first.start;
    is_confirmed |= std::ranges::any_of(pairs, [&](const auto& pair) {
      return pair.first.start == last && is_equal(pair) && is_distinctive(pair.first.in(bytes));
    });
  }
  if (has_stray_data && !is_confirmed) buffer.misfit = "it has data where the dump places no tensor";
  if (ends_in_zeros(map, bytes)) buffer.misfit = "its last tensors are all zeros";
  return buffer;
}

}  // namespace etinspect
