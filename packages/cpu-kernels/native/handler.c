// The entry that XLA calls. Its helpers are XLA's threads, so that two pools do not compete.
//
// The structs restate the part of XLA's foreign function interface that is used here. It only ever
// grows, and XLA refuses a handler whose version it no longer serves.
#include <stddef.h>

#include "layer.h"

#define HEADER size_t struct_size; struct Extension* extension
typedef struct { HEADER; int major, minor; } Version;
typedef struct { size_t struct_size; Version version; uint32_t traits; } Metadata;
typedef struct Extension { size_t struct_size; int type; void* next; Metadata* metadata; } Extension;
typedef struct { HEADER; int dtype; float* data; } Buffer;
typedef struct { HEADER; int64_t count; void* types; Buffer** items; } Buffers;
typedef struct { int dtype; size_t size; void* data; } Array;
typedef struct { HEADER; int64_t count; void *types, *names; Array** items; } Attributes;
typedef struct { HEADER; void* context; void (*task)(void*); void* data; } Schedule;
typedef struct { HEADER; void* error; } Destroy;
typedef struct {
  HEADER;
  Version version;
  void* unused[3];
  void (*destroy_error)(Destroy*);
  void* also_unused[8];
  void* (*schedule)(Schedule*);
} Api;
typedef struct {
  HEADER;
  const Api* api;
  void* context;
  int stage;
  Buffers arguments, results;
  Attributes attributes;
} Frame;
enum { METADATA = 1, MAX_ARRAYS = 7 };

static void post_to_xla(void* call, void* work, int64_t count) {
  const Frame* frame = call;
  while (count--) {
    void* error = frame->api->schedule(&(Schedule){sizeof(Schedule), 0, frame->context, join, work});
    if (error) frame->api->destroy_error(&(Destroy){sizeof(Destroy), 0, error}), join(work);
  }
}

EXPORT void* tailrace_layer(Frame* frame) {
  if (frame->extension && frame->extension->type == METADATA) {
    frame->extension->metadata->version = (Version){sizeof(Version), NULL, 0, 3};
    frame->extension->metadata->traits = 0;
    return NULL;
  }
  float* arrays[MAX_ARRAYS] = {frame->results.items[0]->data};
  for (int64_t i = 0; i < frame->arguments.count; i++)
    arrays[i + 1] = frame->arguments.items[i]->data;
  share(frame->attributes.items[0]->data, arrays, post_to_xla, frame);
  return NULL;
}
