#ifndef TARE_CALIB_REPORT_PAGE_PLOTS_H_
#define TARE_CALIB_REPORT_PAGE_PLOTS_H_

#include <nlohmann/json.hpp>
#include <string>

// The figures of a report, each from its part of the JSON.
namespace tare::page {

using Json = nlohmann::ordered_json;

std::string LayerErrorPlot(const Json& layers);
std::string SizePlot(const Json& curve);
// `first` and `second` are keys of each epoch. The second may be empty.
std::string TrainingPlot(const Json& epochs, const std::string& label, const std::string& first,
                         const std::string& second);
std::string HistogramPlot(const Json& activation);
std::string WeightPlot(const Json& weights);

}  // namespace tare::page

#endif  // TARE_CALIB_REPORT_PAGE_PLOTS_H_
