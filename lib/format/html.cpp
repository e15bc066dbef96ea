#include "format/html.h"

#include <ostream>

#include "base/text.h"

#include "page_template.h"

namespace etinspect {

void write_html(std::ostream& out, const Report& report,
                const std::vector<std::pair<std::string, std::string>>& tags) {
  Json data = head_json(report, {.options = {"--samples"}});
  report.page(data);
  data["tags"] = Json::object();
  for (const auto& [key, value] : tags) data["tags"][key] = value;
  // The data sits in a script element, which any `<` could end. The page shows it only as text nodes.
  std::string safe;
  for (const char c : json_text(data)) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  constexpr std::string_view kPlace = "{{data}}";
  out << before(kPageTemplate, kPlace) << safe << after_last(kPageTemplate, kPlace);
}

}  // namespace etinspect
