// FarmHash's Fingerprint64, of many strings in one call.
#include <string.h>
#include <sys/types.h>

#include "layer.h"

typedef uint64_t Word;
typedef struct { Word a, b; } Pair;
static const Word K0 = 0xC3A5C85C97CB3127, K1 = 0xB492B66FBE98F273, K2 = 0x9AE16A3B2F90404F;

static Word bytes_at(const char* s, size_t count) {
  Word value = 0;
  memcpy(&value, s, count);
  return value;
}
static Word at(const char* s) { return bytes_at(s, 8); }
static Word turn(Word x, int bits) { return x >> bits | x << (64 - bits); }
static Word fold(Word x) { return x ^ x >> 47; }
static Word mix(Word u, Word v, Word factor) {
  return fold((v ^ fold((u ^ v) * factor)) * factor) * factor;
}

static Word of_few(const char* s, size_t n, Word factor) {
  if (n >= 8) {
    Word a = at(s) + K2, b = at(s + n - 8);
    return mix(turn(b, 37) * factor + a, (turn(a, 25) + b) * factor, factor);
  }
  if (n >= 4) return mix(n + (bytes_at(s, 4) << 3), bytes_at(s + n - 4, 4), factor);
  if (!n) return K2;
  Word first = bytes_at(s, 1), middle = bytes_at(s + n / 2, 1), last = bytes_at(s + n - 1, 1);
  return fold((first + (middle << 8)) * K2 ^ (n + (last << 2)) * K0) * K2;
}

static Word of_some(const char* s, size_t n, Word factor) {
  Word a = at(s) * (n > 32 ? K2 : K1), b = at(s + 8), c = at(s + n - 8) * factor;
  Word y = turn(a + b, 43) + turn(c, 30) + at(s + n - 16) * K2;
  Word z = mix(y, a + turn(b + K2, 18) + c, factor);
  if (n <= 32) return z;
  Word e = at(s + 16) * factor, f = at(s + 24);
  Word g = (y + at(s + n - 32)) * factor, h = (z + at(s + n - 24)) * factor;
  return mix(turn(e + f, 43) + turn(g, 30) + h, e + turn(f + a, 18) + g, factor);
}

static Pair absorb(const char* s, Word a, Word b) {
  a += at(s);
  Word sum = a + at(s + 8) + at(s + 16);
  return (Pair){sum + at(s + 24), turn(b + a + at(s + 24), 21) + turn(sum, 44) + a};
}

// Blocks of 64 bytes. The last overlaps the one before, and has constants of its own.
static Word of_many(const char* s, size_t n) {
  Word y = 81 * K1 + 113, z = fold(y * K2 + 113) * K2, x = 81 * K2 + at(s), factor = K1;
  Pair v = {0, 0}, w = {0, 0};
  for (size_t start = 0; start < n; start += 64) {
    int is_last = start + 64 >= n;
    const char* block = s + (is_last ? n - 64 : start);
    if (is_last) factor += (z & 0xFF) << 1, w.a += (n - 1) % 64, v.a += w.a, w.a += v.a;
    Word times = is_last ? 9 : 1;
    Word next_z = turn(x + y + v.a + at(block + 8), 37) * factor ^ w.b * times;
    y = turn(y + v.b + at(block + 48), 42) * factor + v.a * times + at(block + 40);
    x = turn(z + w.a, 33) * factor, z = next_z;
    v = absorb(block, v.b * factor, z + w.a);
    w = absorb(block + 32, x + w.b, y + at(block + 16));
  }
  return mix(mix(v.a, w.a, factor) + fold(y) * K0 + z, mix(v.b, w.b, factor) + x, factor);
}

// `open` is Python's PyBytes_AsStringAndSize. If it fails, Python has the exception.
EXPORT void tailrace_fingerprints(int (*open)(void*, const char**, ssize_t*), void** strings,
                                  int64_t count, Word* out) {
  const char* s;
  ssize_t n;
  for (int64_t i = 0; i < count && open(strings[i], &s, &n) == 0; i++)
    out[i] = n > 64 ? of_many(s, n) : (n > 16 ? of_some : of_few)(s, n, K2 + 2 * n);
}
