#ifndef TARE_CALIB_SCHEME_RECIPE_CHOICES_H_
#define TARE_CALIB_SCHEME_RECIPE_CHOICES_H_

#include <cstdint>

#include "calib/scheme/recipe/plan.h"
#include "calib/scheme/recipe/recipe.h"

// How the choices for a point add up, and what they are where a recipe is silent.
namespace tare {

// What `later` sets replaces what `point` had. Settings add to those before them,
// unless they come with another observer or method.
void Overlay(QuantizerRecipe& point, const QuantizerRecipe& later);

// A grid of scale 1 with the codes that such a point has at that width.
AffineParams PlacedGrid(Target target, const QuantizerRecipe& point, int32_t bits);

// All of a plan but its name, values and layers. It has the limits of `grid`.
QuantizerPlan Complete(Target target, const QuantizerRecipe& point, const AffineParams& grid);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_CHOICES_H_
