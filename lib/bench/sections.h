#pragma once

#include <filesystem>
#include <string>

// The parts of the benchmark. Each prints Markdown tables; docs/performance.md has the method.
namespace etinspect::bench {

struct Setting {
  std::string inspect;
  std::filesystem::path testdata;
  /// The folder of generated inputs.
  std::filesystem::path inputs;
  /// A Python with ExecuTorch, or empty.
  std::string peer;
  /// Another build of inspect, or empty.
  std::string baseline;
  /// Recordings from a busy machine, a folder for each model, as testdata/scripts/record_{noisy,pairs}.py
  /// write.
  std::filesystem::path noisy;
  /// How often each gate is tried on them.
  int draws = 0;

  [[nodiscard]] std::string input(const std::string& name) const { return (inputs / name).string(); }
  [[nodiscard]] std::string recording(const std::string& name) const { return (testdata / name).string(); }
};

/// Write about 3 GB of dumps and records, and 4 GiB of programs. The sections refer to the files by name.
void make_inputs(const std::filesystem::path& testdata, const std::filesystem::path& folder);
void make_program_inputs(const std::filesystem::path& folder);

void measure_speed(const Setting& setting);
void measure_growth(const Setting& setting);
void measure_programs(const Setting& setting);
/// Measures how often `diff` gives the right verdict on recordings from a busy machine.
void measure_gates(const Setting& setting);
/// Times the same commands in `inspect` and in `baseline`.
void measure_against_baseline(const Setting& setting);

}  // namespace etinspect::bench
