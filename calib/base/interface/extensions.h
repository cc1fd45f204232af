// What a program implements to add an observer or a quantizer. Public; include
// tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_EXTENSIONS_H_
#define TARE_CALIB_BASE_INTERFACE_EXTENSIONS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "sdk/arith/affine.h"
#include "sdk/base/status.h"

namespace tare {

// An interval of real numbers that contains 0, so that 0 is on its grid.
struct Range {
  float min = 0.0f;
  float max = 0.0f;

  void Include(float x) {
    min = x < min ? x : min;
    max = x > max ? x : max;
  }
  void Include(const Range& other) {
    Include(other.min);
    Include(other.max);
  }
};

enum class Target : uint8_t { kWeights, kActivations };

enum class GridKind : uint8_t {
  // Symmetric, with a scale that is a power of two.
  kPowerOfTwo,
  // Zero is in the middle of the codes.
  kSymmetric,
  // Any scale and zero point.
  kUniform,
};

// All that is known of a grid before its range is.
struct GridFormat {
  GridKind kind = GridKind::kUniform;
  // The lowest and the highest code.
  int32_t min = -128;
  int32_t max = 127;
  // If so, a symmetric grid for a range without negative numbers puts zero at its
  // lowest code.
  bool may_be_unsigned = false;
};

// The grid of that format which spans the range.
AffineParams GridFor(const Range& range, const GridFormat& format);

// Watches the values of a tensor, or of one channel of weights, in memory of fixed
// size, and chooses the range that their grid should span.
class Observer {
 public:
  virtual ~Observer() = default;

  // `extremes` is the smallest range that holds `values`, which are finite.
  virtual void Observe(std::span<const float> values, const Range& extremes) = 0;
  virtual Range Choose(const GridFormat& format) const = 0;

  // All that it has learned, for checkpoints. Restore takes what Save gave, and
  // returns false for anything else.
  virtual std::vector<double> Save() const = 0;
  virtual bool Restore(std::span<const double> state) = 0;
};

// A grid as a quantizer's backward pass sees it: in steps of the scale, from zero.
struct StepLimits {
  float low = 0.0f;
  float high = 0.0f;
  // How many weights, or values of one sample, share the scale.
  int64_t sharing = 1;
};

// How training sees a grid. The forward pass is always the device's:
//   y = scale * clamp(round(x / scale), low, high).
class Quantizer {
 public:
  virtual ~Quantizer() = default;

  // If so, training moves the scale, and that wins over the observer's.
  virtual bool LearnsScale() const = 0;

  // `steps` holds x / scale. Turns `gradient` from dL/dy into dL/dx, and returns the
  // sum of dL/dy * dy/dscale. Several threads call it, on short runs of a tensor.
  virtual float Backward(std::span<const float> steps, const StepLimits& limits,
                         std::span<float> gradient) const = 0;
};

// The parameters of an observer or a quantizer, by name. True is 1, and false 0.
using Settings = std::map<std::string, double>;

// The observers and quantizers that a recipe can name.
class Registry {
 public:
  // Each gets every key of its defaults, and may refuse a value.
  using ObserverFactory = std::function<Result<std::unique_ptr<Observer>>(const Settings&)>;
  using QuantizerFactory =
      std::function<Result<std::unique_ptr<Quantizer>>(const Settings&, const GridFormat&)>;

  // With Tare's own.
  Registry();

  // An entry that is there already is an error.
  Status AddObserver(const std::string& name, Settings defaults, ObserverFactory factory);
  Status AddQuantizer(Target target, const std::string& method, GridKind grid, Settings defaults,
                      QuantizerFactory factory);

  // The error for an unknown name, combination or key lists the valid ones.
  Result<std::unique_ptr<Observer>> MakeObserver(const std::string& name,
                                                 const Settings& overrides = {}) const;
  Result<std::unique_ptr<Quantizer>> MakeQuantizer(Target target, const std::string& method,
                                                   const GridFormat& format,
                                                   const Settings& overrides = {}) const;

 private:
  template <typename Factory>
  struct Entry {
    Settings defaults;
    Factory factory;
  };

  std::map<std::string, Entry<ObserverFactory>> observers_;
  std::map<std::tuple<Target, std::string, GridKind>, Entry<QuantizerFactory>> quantizers_;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_EXTENSIONS_H_
