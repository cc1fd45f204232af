#ifndef TARE_CALIB_SCHEME_RECIPE_CHOICES_H_
#define TARE_CALIB_SCHEME_RECIPE_CHOICES_H_

#include <cstdint>

#include "calib/scheme/recipe/plan.h"
#include "calib/scheme/recipe/recipe.h"

// How the choices for a quantizer add up, and what they are where a recipe is silent.
namespace tare {

// What `later` sets replaces what `quantizer` had. Settings add to those before them,
// unless they come with another observer or method.
void Overlay(QuantizerRecipe& quantizer, const QuantizerRecipe& later);

// A grid of scale 1 with the codes that such a quantizer has at that width.
AffineParams PlacedGrid(Target target, const QuantizerRecipe& quantizer, int32_t bits);

// All of a plan but its name, values and layers. It has the limits of `grid`.
QuantizerPlan Complete(Target target, const QuantizerRecipe& quantizer, const AffineParams& grid);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_CHOICES_H_
