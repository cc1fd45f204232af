#include "sdk/ops/misfit.h"

#include <utility>

namespace tare {

Status Misfit(std::initializer_list<Phrase> phrases, StatusCode code) {
  std::string text;
  for (const Phrase& phrase : phrases) phrase.AppendTo(text);
  return {code, std::move(text)};
}

Status Demand(bool holds, const char* otherwise) { return holds ? Status() : Misfit({otherwise}); }

}  // namespace tare
