#ifndef TARE_CALIB_REPORT_PAGE_PAGE_H_
#define TARE_CALIB_REPORT_PAGE_PAGE_H_

#include <cstddef>
#include <span>
#include <string>

#include "calib/base/interface/outcome.h"

namespace tare::page {

// The report as one HTML page, which needs no other file and has no script. It is made from what
// `--json` prints with `--report`, and so shows no other numbers.
std::string RenderReport(const QuantizationOutcome& outcome);

// Whether RenderReport wrote it.
bool IsReport(std::span<const std::byte> file);

}  // namespace tare::page

#endif  // TARE_CALIB_REPORT_PAGE_PAGE_H_
