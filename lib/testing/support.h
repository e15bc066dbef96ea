#pragma once

// What every test file includes.

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "format/terminal.h"
#include "testing/builders.h"
#include "testing/catch.h"

namespace etinspect::testing {

#if __has_include(<catch2/catch_all.hpp>)
using Catch::Approx;
inline auto says(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }
#else
using Catch::Detail::Approx;
inline auto says(const std::string& text) { return Catch::Matchers::Contains(text); }
#endif

inline Approx close_to(double value) { return Approx(value).epsilon(1e-9).margin(1e-12); }

using Arguments = std::vector<std::string>;
Arguments operator+(Arguments first, const Arguments& second);

/// The path of a file in testdata/, and its content.
std::string data(const std::string& name);
std::string content_of(const std::string& path);

/// Writes a file that lasts until the tests end, and returns its path.
std::string scratch(const std::string& content);

/// The arguments for a case's timed runs with its record, and for its logged values.
Arguments linked(const std::string& name);
Arguments with_values(const std::string& name);
/// The same for made-up files.
Arguments made(const std::vector<MadeRun>& runs, const std::string& record = "");

/// A case's record with each entry passed through `change`.
std::string changed_record(const std::string& name,
                           const std::function<void(const std::string&, std::string&)>& change);
std::string replaced(std::string text, std::string_view from, std::string_view to);

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};
Result inspect(const Arguments& arguments, const std::string& input = "", const Terminal& terminal = {});

enum class Expect { kRows, kNoRows };
/// The JSON report. Requires `status`, and rows, since a loop over none would check nothing.
Json report(const Arguments& arguments, int status = 0, Expect expect = Expect::kRows);
/// The one line of a refusal. Requires status 2 and no output.
std::string refusal(const Arguments& arguments);

// Each of these requires that there are rows.

/// The rows that have all the fields of `wanted`: at least one.
Json where(const Json& rows, const Json& wanted);
bool has_none(const Json& rows, const Json& wanted);
Json only(const Json& rows, const Json& wanted);
/// One field of each row.
Json column(const Json& rows, const std::string& field);
/// Nulls count as 0.
double sum(const Json& rows, const std::string& field);
bool warns(const Json& document, std::string_view code);

/// Checks that every report of the recording counts each inference's time exactly once.
void check_times_add_up(const Arguments& profile);

}  // namespace etinspect::testing
