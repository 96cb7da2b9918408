/* An element of a string tensor: 24 bytes, laid out as TensorFlow's are on a little-endian machine.

   The first field holds the size, above two bits that tell where the characters are: within the
   element, on the heap, at an offset from the element, or in memory that it does not own. */
#ifndef TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
#define TENSORFLOW_CORE_PLATFORM_CTSTRING_H_

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum TF_TString_Type {
  TF_TSTR_SMALL, TF_TSTR_LARGE, TF_TSTR_OFFSET, TF_TSTR_VIEW, TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

typedef struct TStringOwnerCApi {
  void (*ref)(struct TStringOwnerCApi*);
  bool (*unref)(struct TStringOwnerCApi*);
  void* obj;
} TStringOwnerCApi;

typedef struct TF_TString {
  union {
    struct { uint8_t size; char str[TF_TString_SmallCapacity + 1]; } smll;
    struct { size_t size, cap; char* ptr; } large;
    struct { uint32_t size, offset, count; } offset;
    struct { size_t size; const char* ptr; TStringOwnerCApi* owner_ref; } view;
  } u;
} TF_TString;

static inline TF_TString_Type TF_TString_GetType(const TF_TString* s) {
  return (TF_TString_Type)(s->u.smll.size & TF_TSTR_TYPE_MASK);
}

static inline size_t TF_TString_GetSize(const TF_TString* s) {
  TF_TString_Type type = TF_TString_GetType(s);
  if (type == TF_TSTR_SMALL) return s->u.smll.size >> 2;
  return (type == TF_TSTR_OFFSET ? s->u.offset.size : s->u.large.size) >> 2;
}

static inline size_t TF_TString_GetCapacity(const TF_TString* s) {
  TF_TString_Type type = TF_TString_GetType(s);
  if (type == TF_TSTR_SMALL) return TF_TString_SmallCapacity;
  return type == TF_TSTR_LARGE ? s->u.large.cap : 0;
}

static inline const char* TF_TString_GetDataPointer(const TF_TString* s) {
  TF_TString_Type type = TF_TString_GetType(s);
  if (type == TF_TSTR_OFFSET) return (const char*)s + s->u.offset.offset;
  return type == TF_TSTR_SMALL ? s->u.smll.str : type == TF_TSTR_LARGE ? s->u.large.ptr : s->u.view.ptr;
}

static inline void TF_TString_Init(TF_TString* s) { memset(s, 0, sizeof *s); }

static inline void TF_TString_Dealloc(TF_TString* s) {
  TF_TString_Type type = TF_TString_GetType(s);
  if (type == TF_TSTR_LARGE) free(s->u.large.ptr);
  if (type == TF_TSTR_VIEW && s->u.view.owner_ref) s->u.view.owner_ref->unref(s->u.view.owner_ref);
  TF_TString_Init(s);
}

/* Give `s` characters of its own, with room for `capacity`. It keeps as many as fit. */
static inline void TF_TString_Rehouse(TF_TString* s, size_t capacity) {
  size_t size = TF_TString_GetSize(s) < capacity ? TF_TString_GetSize(s) : capacity;
  TF_TString moved;
  TF_TString_Init(&moved);
  char* characters = moved.u.smll.str;
  moved.u.smll.size = (uint8_t)(size << 2);
  if (capacity > TF_TString_SmallCapacity) {
    moved.u.large.size = size << 2 | TF_TSTR_LARGE;
    moved.u.large.cap = capacity | 15;
    characters = moved.u.large.ptr = (char*)malloc(moved.u.large.cap + 1);
  }
  if (size) memcpy(characters, TF_TString_GetDataPointer(s), size);
  characters[size] = 0;
  TF_TString_Dealloc(s);
  *s = moved;
}

static inline void TF_TString_Reserve(TF_TString* s, size_t capacity) {
  size_t size = TF_TString_GetSize(s);
  if (capacity > TF_TString_GetCapacity(s)) TF_TString_Rehouse(s, capacity > size ? capacity : size);
}

static inline void TF_TString_ReserveAmortized(TF_TString* s, size_t capacity) {
  size_t doubled = 2 * TF_TString_GetCapacity(s);
  if (2 * capacity > doubled) TF_TString_Reserve(s, capacity > doubled ? capacity : doubled);
}

static inline char* TF_TString_ResizeUninitialized(TF_TString* s, size_t size) {
  if (size >= TF_TString_GetCapacity(s)) TF_TString_Rehouse(s, size);
  if (TF_TString_GetType(s) == TF_TSTR_SMALL) s->u.smll.size = (uint8_t)(size << 2);
  else s->u.large.size = size << 2 | TF_TSTR_LARGE;
  char* characters = (char*)TF_TString_GetDataPointer(s);
  characters[size] = 0;
  return characters;
}

static inline char* TF_TString_GetMutableDataPointer(TF_TString* s) {
  return TF_TString_ResizeUninitialized(s, TF_TString_GetSize(s));
}

static inline char* TF_TString_Resize(TF_TString* s, size_t size, char filler) {
  size_t before = TF_TString_GetSize(s);
  char* characters = TF_TString_ResizeUninitialized(s, size);
  if (size > before) memset(characters + before, filler, size - before);
  return characters;
}

static inline void TF_TString_AssignView(TF_TString* s, const char* characters, size_t size) {
  TF_TString_Dealloc(s);
  s->u.view.size = size << 2 | TF_TSTR_VIEW;
  s->u.view.ptr = characters;
}

static inline void TF_TString_Copy(TF_TString* s, const char* characters, size_t size) {
  TF_TString copy;
  TF_TString_Init(&copy);
  TF_TString_AssignView(&copy, characters, size);
  TF_TString_Rehouse(&copy, size);
  TF_TString_Dealloc(s);
  *s = copy;
}

static inline void TF_TString_AppendN(TF_TString* s, const char* characters, size_t size) {
  size_t before = TF_TString_GetSize(s);
  TF_TString_ReserveAmortized(s, before + size + 1);
  if (size) memcpy(TF_TString_ResizeUninitialized(s, before + size) + before, characters, size);
}

static inline void TF_TString_Append(TF_TString* s, const TF_TString* more) {
  TF_TString_AppendN(s, TF_TString_GetDataPointer(more), TF_TString_GetSize(more));
}

static inline void TF_TString_Assign(TF_TString* s, const TF_TString* source) {
  TF_TString_Copy(s, TF_TString_GetDataPointer(source), TF_TString_GetSize(source));
}

static inline void TF_TString_Move(TF_TString* s, TF_TString* source) {
  if (s == source) return;
  TF_TString_Assign(s, source);
  TF_TString_Dealloc(source);
}

#endif
