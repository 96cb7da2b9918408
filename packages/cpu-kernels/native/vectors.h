// The widest vectors that this file is compiled for, and the activations over them.
#include <immintrin.h>

#include "layer.h"

#define INLINE static inline __attribute__((always_inline))

#ifdef __AVX512F__
enum { LANES = 16, VECTORS = 4 };  // VECTORS in a row of a tile, which has to fit the registers.
typedef __m512 Vector;
#define CALL(name) _mm512_##name##_ps
#else
enum { LANES = 8, VECTORS = 2 };
typedef __m256 Vector;
#define CALL(name) _mm256_##name##_ps
#endif
typedef int32_t Integers __attribute__((vector_size(sizeof(Vector))));
#define splat CALL(set1)
#define load CALL(loadu)
#define store CALL(storeu)

// These touch only the first `count` lanes, which may be more than there are.
#ifdef __AVX512F__
INLINE __mmask16 first(int64_t count) { return count >= LANES ? 0xFFFF : (1 << count) - 1; }
INLINE Vector load_some(const float* from, int64_t count) {
  return _mm512_maskz_loadu_ps(first(count), from);
}
INLINE void store_some(float* to, Vector x, int64_t count) {
  _mm512_mask_storeu_ps(to, first(count), x);
}
// Lanes of `a` followed by `b`.
INLINE Vector pick(Vector a, Vector b, Integers lanes) {
  return _mm512_permutex2var_ps(a, (__m512i)lanes, b);
}
#else
INLINE __m256i first(int64_t count) {
  return (__m256i)((Integers){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}
INLINE Vector load_some(const float* from, int64_t count) {
  return count >= LANES ? load(from) : _mm256_maskload_ps(from, first(count));
}
INLINE void store_some(float* to, Vector x, int64_t count) {
  count >= LANES ? store(to, x) : _mm256_maskstore_ps(to, first(count), x);
}
INLINE Vector pick(Vector a, Vector b, Integers lanes) {
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(a, (__m256i)lanes),
                          _mm256_permutevar8x32_ps(b, (__m256i)lanes), (Vector)(lanes >= LANES));
}
#endif

// With a NaN, the instructions give their second operand.
INLINE Vector clip(Vector x, float low, float high) {
  return CALL(min)(splat(high), CALL(max)(splat(low), x));
}

INLINE Vector polynomial(const float* coefficients, int count, Vector x) {
  Vector total = splat(coefficients[0]);
#pragma GCC unroll 16
  for (int i = 1; i < count; i++) total = total * x + coefficients[i];
  return total;
}

// 2^n exp(r), for the r of least size. 2^n is applied in halves, so as to reach 0 and infinity.
INLINE Vector exponential(Vector x) {
  static const float taylor[] = {1 / 5040.f, 1 / 720.f, 1 / 120.f, 1 / 24.f, 1 / 6.f, .5f, 1, 1};
  const float rounder = 0x1.8p23f, ln2_high = 0x1.63p-1f, ln2_low = -2.12194440e-4f;
  x = clip(x, -104, 89);
  Vector shifted = x * 1.44269504f + rounder, n = shifted - rounder;
  Integers whole = (Integers)shifted - (Integers)splat(rounder), half = whole >> 1;
  Vector rest = polynomial(taylor, 8, x - n * ln2_high - n * ln2_low);
  return rest * (Vector)((half + 127) << 23) * (Vector)((whole - half + 127) << 23);
}

// x erfc(-x / √2) / 2. For z ≥ 0, erfc(z) = exp(-z²) P(z / (z + 2)), where P is a least-squares
// fit for the relative error, up to the z of 10.5 at which float32 sees zero.
INLINE Vector gelu(Vector x) {
  static const float fit[] = {0.057359511f,  -0.241180014f, 0.329078775f, -0.120660083f,
                              0.0942706856f, -0.333843709f, -0.271230281f, 1.74294909f,
                              -2.25674796f,  1};
  Vector z = clip((Vector)((Integers)x & 0x7FFFFFFF) * 0.707106781f, 0, 10.5f);
  Vector tail = 0.5f * exponential(-z * z) * polynomial(fit, 10, z / (z + 2));
  Integers is_negative = x < 0;
  return x * (Vector)(((Integers)tail & is_negative) | ((Integers)(1 - tail) & ~is_negative));
}

INLINE Vector activate(int activation, Vector x) {
  switch (activation) {
    case RELU: return CALL(max)(splat(0), x);
    case RELU6: return clip(x, 0, 6);
    case SWISH: return x / (1 + exponential(-x));
    case GELU: return gelu(x);
    default: return x;
  }
}

// Interleaving the two halves of a square's rows, once for each bit of an index, transposes it.
INLINE void transpose(Vector* square) {
  Integers low;
  for (int i = 0; i < LANES; i++) low[i] = i / 2 + i % 2 * LANES;
#pragma GCC unroll 4
  for (int bit = 1; bit < LANES; bit *= 2) {
    Vector next[LANES];
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++)
      next[i] = pick(square[i / 2], square[i / 2 + LANES / 2], low + i % 2 * LANES / 2);
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) square[i] = next[i];
  }
}
