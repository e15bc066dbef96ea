// An ETDump holds times and nothing else. Whoever ran the model knew the rest, and wrote it in a
// recording.json beside the dumps. This is that file's content.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

inline constexpr std::string_view kRecordingFile = "recording.json";

/// The real shape of each of a call's inputs; null for an input that is not a tensor.
using InputShapes = std::vector<std::optional<std::vector<std::int64_t>>>;

/// One call of a method, or `count` equal calls in a row.
struct RecordedCall {
  std::string method;
  std::optional<std::string> phase;
  /// The number of tokens in each of the `count` calls.
  std::optional<std::size_t> tokens;
  std::optional<InputShapes> shapes;
  std::size_t count = 1;
};

/// The calls that answer one user: one for a classifier, a prompt and its steps for a language model.
using Request = std::vector<RecordedCall>;

/// What a model ran on. Null where the file does not say.
struct Conditions {
  std::optional<std::string> executorch;
  std::optional<std::string> machine;
  std::optional<std::size_t> threads;

  bool operator==(const Conditions&) const = default;
};

/// What the recorder measured in the process that ran the model.
struct MeasuredMemory {
  std::optional<std::uint64_t> heap_bytes;
  std::optional<std::uint64_t> peak_rss_bytes;
};

/// In a sweep over input sizes or thread counts, the size or count that this recording used.
struct SweepValue {
  enum class Axis { kSize, kThreads };

  Axis axis = Axis::kSize;
  std::uint64_t value = 1;
};

inline std::string_view name_of(SweepValue::Axis axis) {
  return axis == SweepValue::Axis::kSize ? "size" : "threads";
}

struct Recording {
  /// The path of the file, for messages.
  std::string name;
  Conditions conditions;
  /// An id that two folders share if their builds were recorded together. Their dumps with the same file name
  /// then come from one process, which ran the two builds alternately.
  std::optional<std::string> pair;
  /// The inferences of each dump are these requests, in order, repeated to its end. Empty if not stated.
  std::vector<Request> requests;
  /// The tokens in each call of a prompt. Only a file without a `schema` has these, in place of `requests`.
  std::vector<std::size_t> prompt_chunks;
  MeasuredMemory memory;
  /// The SHA-256 of the .pte.
  std::optional<std::string> program_digest;
  std::optional<SweepValue> sweep;
};

/// "1×3×224×224, 1", with "-" for an input that is no tensor.
std::string shapes_text(const InputShapes& shapes);

}  // namespace etinspect
