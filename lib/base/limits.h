#pragma once

#include <cstddef>
#include <cstdint>

// Bounds on what a file can make the program do, each far above real files. docs/formats.md lists them.
namespace etinspect::limits {

/// Levels of JSON, of pickled containers, of subgraphs, of modules and of nested spans.
inline constexpr std::size_t kNesting = 200;

/// In one object of JSON whose order is kept, where adding a key searches all the others.
inline constexpr std::size_t kObjectKeys = 10'000;

/// Encodings around one dump, such as base64 inside gzip.
inline constexpr int kWrappers = 4;

/// Compressed data may grow to `kInflatedFloor` or `kInflationRatio` times its size, whichever is more.
inline constexpr std::uint64_t kInflatedFloor = 256ULL << 20;
inline constexpr std::uint64_t kInflationRatio = 200;

/// A flatbuffer's offsets are signed 32-bit numbers.
inline constexpr std::uint64_t kDumpBytes = (1ULL << 31) - 2;

/// A dump can point at one table or string many times. Real ones have a table per 20 bytes or more.
inline constexpr std::size_t kBytesPerTable = 4;
inline constexpr std::size_t kReadsPerByte = 64;

/// Likewise, a program's tables can share lists and strings. Unshared, they may take this many times their
/// size.
inline constexpr std::size_t kUnsharedRatio = 16;
/// Of one tensor, one buffer or all of a method's buffers, so that sums of them cannot overflow.
inline constexpr std::uint64_t kPlannedBytes = 1ULL << 44;
/// Pairs of a graph node and an instruction that share a debug handle.
inline constexpr std::size_t kHandlePairs = 20'000'000;

/// Finding a run's method links it with each one that it resembles. Past the first few methods, the events so
/// linked count towards a limit.
inline constexpr std::size_t kFreeTrials = 8;
inline constexpr std::size_t kTrialEvents = 1'000'000;

/// Of one method, whose delegate calls can all share one large blob.
inline constexpr std::size_t kLayers = 200'000;

inline constexpr std::size_t kTensorRank = 64;

/// A broadcast tensor may have this many more elements than it stores.
inline constexpr std::uint64_t kBroadcastElements = 1ULL << 26;

}  // namespace etinspect::limits
