// Runs a graph of one output in the simulator or the runtime.
#ifndef TARE_TESTS_CONFORMANCE_ENGINES_H_
#define TARE_TESTS_CONFORMANCE_ENGINES_H_

#include <cstddef>
#include <vector>

#include "calib/sim/freeze.h"
#include "calib/verify/agreement.h"
#include "calib/verify/engine.h"
#include "models/serialize/serialize.h"
#include "tests/support/results.h"

namespace tare::conformance {

inline Array FromTorch(const Graph& graph, const std::vector<Array>& data) {
  return Must(MakeTorchEngine(graph)->Run(data))[0];
}

inline Array FromRuntime(const Graph& calibrated, const std::vector<Array>& data, int threads) {
  const std::vector<std::byte> file = Must(Serialize(Freeze(calibrated)));
  const Graph frozen = Must(Deserialize(file));
  return Must(Must(MakeRuntimeEngine(file, frozen, threads))->Run(data))[0];
}

inline std::vector<float> RunOnTorch(const Graph& graph, const std::vector<Array>& data) {
  return FromTorch(graph, data).values;
}

inline std::vector<float> RunOnRuntime(const Graph& calibrated, const std::vector<Array>& data,
                                       int threads) {
  return FromRuntime(calibrated, data, threads).values;
}

// Bit for bit, except that all NaNs are alike.
inline void ExpectAlike(const std::vector<float>& found, const std::vector<float>& wanted) {
  ASSERT_EQ(found.size(), wanted.size());
  const Array left{{}, found};
  const Array right{{}, wanted};
  for (size_t i = 0; i < found.size(); ++i)
    ASSERT_TRUE(AgreeAt(left, right, i))
        << "element " << i << " is " << found[i] << ", not " << wanted[i];
}

}  // namespace tare::conformance

#endif  // TARE_TESTS_CONFORMANCE_ENGINES_H_
