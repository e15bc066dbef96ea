#pragma once

#include <cstddef>
#include <cstdint>

// Bounds on what a file can make the program do, each far above real files. docs/formats.md lists them.
namespace etinspect::limits {

/// Levels of JSON, of pickled containers, of subgraphs, of modules and of nested spans.
inline constexpr std::size_t kNesting = 200;

/// Keys in one JSON object whose order is kept. Adding a key there searches all the others.
inline constexpr std::size_t kObjectKeys = 10'000;

/// Encodings around one dump, such as base64 inside gzip.
inline constexpr int kWrappers = 4;

/// Compressed data may grow to `kInflatedBytesAlwaysAllowed` or `kInflationRatio` times its size, whichever
/// is more.
inline constexpr std::uint64_t kInflatedBytesAlwaysAllowed = 256ULL << 20;
inline constexpr std::uint64_t kInflationRatio = 200;

/// A flatbuffer's offsets are signed 32-bit numbers.
inline constexpr std::uint64_t kDumpBytes = (1ULL << 31) - 2;

/// An ETDump can point at one flatbuffer table or string many times, so a small file could take very long to
/// read. It may have one table per `kBytesPerTable` bytes (real ones have one per 20 or more), and reading it
/// may cost `kReadsPerByte` times its size.
inline constexpr std::size_t kBytesPerTable = 4;
inline constexpr std::size_t kReadsPerByte = 64;

/// The tables of a .pte can share lists and strings too. With each use counted as a copy, they may add up to
/// this many times their stored size.
inline constexpr std::size_t kUnsharedRatio = 16;
/// The size of one tensor, one buffer or all of a method's buffers. Sums of such sizes cannot overflow.
inline constexpr std::uint64_t kPlannedBytes = 1ULL << 44;
/// Pairs of a graph node and an instruction that share a debug handle.
inline constexpr std::size_t kHandlePairs = 20'000'000;

/// To find which method a run executed, its events are linked to each candidate method in turn. The first
/// `kFreeTrials` candidates are free. For the others, the events linked may add up to `kTrialEvents`.
inline constexpr std::size_t kFreeTrials = 8;
inline constexpr std::size_t kTrialEvents = 1'000'000;

/// Layers in one method. The file's size does not bound them, since many delegate calls can share one large
/// blob.
inline constexpr std::size_t kLayers = 200'000;

inline constexpr std::size_t kTensorRank = 64;

/// A broadcast tensor may have this many more elements than it stores.
inline constexpr std::uint64_t kBroadcastElements = 1ULL << 26;

}  // namespace etinspect::limits
