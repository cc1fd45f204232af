#ifndef TARE_CALIB_PAGE_PAGE_H_
#define TARE_CALIB_PAGE_PAGE_H_

#include <nlohmann/json.hpp>
#include <string>

namespace tare::page {

// The report as one HTML page, which needs no other file and has no script. It is made from what
// `--json` prints with `--report`, and so shows no other numbers.
std::string RenderReport(const nlohmann::ordered_json& given);

}  // namespace tare::page

#endif  // TARE_CALIB_PAGE_PAGE_H_
