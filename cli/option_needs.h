// Every option that is given takes effect, is refused, or draws a note.
//
// An option that works only in some runs lists what it needs, as --null needs CSV or TSV. `Outputs::emit`
// checks the needs once the command has read its input. An option that names a FILE needs no list: the file
// must have been read or written. option_needs_test.cpp tries every option of every command.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/files/input_use.h"
#include "cli/options.h"

namespace etinspect {

/// What a need can ask about.
struct CommandFacts {
  const ParsedOptions& options;
  const InputUse& read;
  /// The paths of the outputs.
  const std::set<std::string>& written;
  const Report& report;
};

namespace need {

/// For an option that is harmless without dumps, such as --warmup.
extern const Need kDumps;
/// For an option that changes the question, such as --counter. A note would be too easy to miss.
extern const Need kDumpsOrRefusal;
extern const Need kRuns;
/// Dumps, or a program whose methods the command chooses among.
extern const Need kRunsOrMethods;
extern const Need kEtRecord;
extern const Need kTokenPhases;
/// For --unlike: some difference between recordings was accepted.
extern const Need kDifferentRecordings;
/// For NAME=SLICE: the slice has a run that counts.
extern const Need kLabelledRuns;
/// A format that shows the report's rows or its page: any but a trace, folded stacks and pprof.
extern const Need kRowsOrPage;
extern const Need kRows;
extern const Need kNoTrace;
extern const Need kTable;
extern const Need kCsvOrTsv;
/// For --samples and --stacks: the output has fields that the option adds.
extern const Need kExtraFields;
extern const Need kStackTraces;

}  // namespace need

/// Returns a message for each option that had no effect and is harmless. Fails on one that is not harmless.
std::vector<std::string> check_option_needs(const CommandFacts& facts);

}  // namespace etinspect
