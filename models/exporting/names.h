#ifndef TARE_MODELS_EXPORTING_NAMES_H_
#define TARE_MODELS_EXPORTING_NAMES_H_

#include <map>
#include <set>
#include <string>

namespace tare::exporting {

// Tare's names may repeat, and those of other formats may not.
class UniqueNames {
 public:
  // `wanted`, or else that with a number.
  std::string Take(const std::string& wanted) {
    std::string name = wanted;
    while (name.empty() || !taken_.insert(name).second) {
      name = wanted + "_" + std::to_string(++repeats_[wanted]);
    }
    return name;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

}  // namespace tare::exporting

#endif  // TARE_MODELS_EXPORTING_NAMES_H_
