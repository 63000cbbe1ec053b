// The float functions. Most are the C library's own.
#pragma once

#include <math.h>
#include <stdlib.h>

#include "foothill/simt/arithmetic.h"
#include "simt_api/math_constants.h"

namespace foothill::simt {

// Exact at the multiples of a half, since those are reduced before the multiplication.
inline double sin_pi(double x) {
  double turn = remainder(x, 2), near = fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn;
  return near == 0 ? copysign(0, x) : sin(M_PI * near);
}
inline double cos_pi(double x) { return sin_pi(0.5 - fabs(remainder(x, 2))); }

// By bisection, to well below a float's last place. `function` rises, and is 0 at 0.
template <class Function>
double inverse(Function function, double value) {
  double low = 1e-46, high = 16;
  for (int step = 0; step < 48; ++step) (function(sqrt(low * high)) < value ? low : high) = sqrt(low * high);
  return value == 0 ? value : high;
}

inline double erf_inverse(double x) {
  if (!(fabs(x) < 1)) return fabs(x) == 1 ? x * INFINITY : NAN;
  return copysign(inverse([](double y) { return erf(y); }, fabs(x)), x);
}

inline double erfc_inverse(double x) {
  return x > 0 && x < 0.5 ? inverse([](double y) { return -erfc(y); }, -x) : x < 0 ? NAN : erf_inverse(1 - x);
}

inline double bessel_i(int order, double x) {
  if (!(fabs(x) < 100)) return order == 0 ? fabs(x) * INFINITY : x * INFINITY;
  double term = order == 0 ? 1 : x / 2, sum = term;
  for (int index = 1; index < 200; ++index) sum += term *= x * x / (4.0 * index * (index + order));
  return sum;
}

FOOTHILL_INLINE double norm(int count, const float* values) {
  double total = 0;
  for (int index = 0; index < count; ++index) total = hypot(total, double{values[index]});
  return total;
}

}  // namespace foothill::simt

// As templates, these give way to a newer C library's own.
#define FOOTHILL_MATH     \
  template <class = void> \
  FOOTHILL_INLINE float
FOOTHILL_MATH rsqrtf(float x) { return 1 / sqrt(double{x}); }
FOOTHILL_MATH rcbrtf(float x) { return 1 / cbrt(double{x}); }
FOOTHILL_MATH sinpif(float x) { return foothill::simt::sin_pi(x); }
FOOTHILL_MATH cospif(float x) { return foothill::simt::cos_pi(x); }
FOOTHILL_MATH tanpif(float x) { return foothill::simt::sin_pi(x) / foothill::simt::cos_pi(x); }
FOOTHILL_MATH rhypotf(float x, float y) { return 1 / hypot(double{x}, double{y}); }
FOOTHILL_MATH norm3df(float a, float b, float c) { return hypot(hypot(double{a}, b), c); }
FOOTHILL_MATH rnorm3df(float a, float b, float c) { return 1 / hypot(hypot(double{a}, b), c); }
FOOTHILL_MATH norm4df(float a, float b, float c, float d) { return hypot(hypot(double{a}, b), hypot(double{c}, d)); }
FOOTHILL_MATH rnorm4df(float a, float b, float c, float d) {
  return 1 / hypot(hypot(double{a}, b), hypot(double{c}, d));
}
FOOTHILL_MATH normf(int n, const float* a) { return foothill::simt::norm(n, a); }
FOOTHILL_MATH rnormf(int n, const float* a) { return 1 / foothill::simt::norm(n, a); }
FOOTHILL_MATH erfinvf(float x) { return foothill::simt::erf_inverse(x); }
FOOTHILL_MATH erfcinvf(float x) { return foothill::simt::erfc_inverse(x); }
FOOTHILL_MATH erfcxf(float x) {
  long double wide = x;  // far out, the first two terms of the series are enough
  return x > 100 ? (1 - 0.5 / (wide * wide)) / (wide * sqrt(M_PI)) : expl(wide * wide) * erfcl(wide);
}
FOOTHILL_MATH normcdff(float x) { return erfc(-x * M_SQRT1_2) / 2; }
FOOTHILL_MATH normcdfinvf(float x) { return 0 - M_SQRT2 * foothill::simt::erfc_inverse(2.0 * x); }
FOOTHILL_MATH cyl_bessel_i0f(float x) { return foothill::simt::bessel_i(0, x); }
FOOTHILL_MATH cyl_bessel_i1f(float x) { return foothill::simt::bessel_i(1, x); }
FOOTHILL_MATH fdividef(float x, float y) { return x / y; }
#undef FOOTHILL_MATH

FOOTHILL_INLINE void sincospif(float x, float* s, float* c) { *s = sinpif(x), *c = cospif(x); }

// The C library would store its second results where the engine does not see it.
#ifdef __NPU_ARCH__
FOOTHILL_INLINE void foothill_sincosf(float x, float* s, float* c) { *s = sinf(x), *c = cosf(x); }
FOOTHILL_INLINE float foothill_modff(float x, float* n) {
  float whole, rest = modff(x, &whole);
  return *n = whole, rest;
}
FOOTHILL_INLINE float foothill_frexpf(float x, int* exp) {
  int exponent;
  float fraction = frexpf(x, &exponent);
  return *exp = exponent, fraction;
}
FOOTHILL_INLINE float foothill_remquof(float x, float y, int* quo) {
  int quotient = 0;
  float rest = remquof(x, y, &quotient);
  return *quo = quotient % 8, rest;
}
#define sincosf foothill_sincosf
#define modff foothill_modff
#define frexpf foothill_frexpf
#define remquof foothill_remquof
#endif

#include "foothill/simt/extrema.h"
