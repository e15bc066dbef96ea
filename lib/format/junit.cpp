#include "format/junit.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "base/text.h"

namespace etinspect {
namespace {

std::string xml_escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    switch (c) {
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '&': result += "&amp;"; break;
      case '"': result += "&quot;"; break;
      default: result += c;
    }
  }
  return result;
}

}  // namespace

void write_junit(std::ostream& out, const Report& report) {
  const auto count = [&](Outcome result) {
    return std::ranges::count(report.tests, result, &TestCase::result);
  };
  const std::string totals =
      fmt::format(R"(name="inspect {}" tests="{}" failures="{}" errors="{}")", report.command,
                  report.tests.size(), count(Outcome::kFailed), count(Outcome::kUndecided));
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << totals << ">\n  <testsuite " << totals
      << ">\n";
  for (const TestCase& test : report.tests) {
    out << fmt::format("    <testcase classname=\"inspect.{}\" name=\"{}\">\n", report.command,
                       xml_escaped(test.name));
    if (test.result == Outcome::kPassed) {
      out << fmt::format("      <system-out>{}</system-out>\n", xml_escaped(test.message));
    } else {
      out << fmt::format("      <{0} message=\"{1}\">{1}</{0}>\n",
                         test.result == Outcome::kFailed ? "failure" : "error", xml_escaped(test.message));
    }
    out << "    </testcase>\n";
  }
  out << "  </testsuite>\n</testsuites>\n";
}

}  // namespace etinspect
