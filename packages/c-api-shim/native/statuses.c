/* Statuses and buffers, which need no Python. */
#include <errno.h>
#include <stdio.h>

#include "tensorflow/c/c_api.h"

typedef struct Payload { char *key, *value; struct Payload* next; } Payload;
struct TSL_Status { TF_Code code; char* message; Payload* payloads; };

const char* TF_Version(void) { return "2.21.0"; }

TF_Status* TF_NewStatus(void) { return calloc(1, sizeof(TF_Status)); }
TF_Code TF_GetCode(const TF_Status* status) { return status->code; }
const char* TF_Message(const TF_Status* status) { return status->message ? status->message : ""; }

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  TF_Status old = *status; /* The new message may be the old one. */
  *status = (TF_Status){code, code && message ? strdup(message) : NULL, NULL};
  free(old.message);
  for (Payload *payload = old.payloads, *next; payload; payload = next) {
    next = payload->next;
    free(payload->key), free(payload->value), free(payload);
  }
}

void TF_DeleteStatus(TF_Status* status) {
  if (status) TF_SetStatus(status, TF_OK, NULL);
  free(status);
}

void TF_SetPayload(TF_Status* status, const char* key, const char* value) {
  if (status->code == TF_OK) return;
  Payload** place = &status->payloads;
  while (*place && strcmp((*place)->key, key)) place = &(*place)->next;
  if (!*place) (*place = calloc(1, sizeof(Payload)))->key = strdup(key);
  free((*place)->value);
  (*place)->value = strdup(value);
}

void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visitor, void* capture) {
  for (Payload* p = status->payloads; p; p = p->next) visitor(p->key, p->value, capture);
}

static TF_Code code_of(int number) {
  switch (number) {
    case 0: return TF_OK;
    case ECANCELED: return TF_CANCELLED;
    case E2BIG: case EDESTADDRREQ: case EDOM: case EFAULT: case EILSEQ: case EINVAL:
    case ENAMETOOLONG: case ENOPROTOOPT: case ENOSTR: case ENOTSOCK: case ENOTTY: case EPROTOTYPE:
    case ESPIPE: return TF_INVALID_ARGUMENT;
    case ETIME: case ETIMEDOUT: return TF_DEADLINE_EXCEEDED;
    case ENODEV: case ENOENT: case ENXIO: case ESRCH: return TF_NOT_FOUND;
    case EADDRNOTAVAIL: case EALREADY: case EEXIST: return TF_ALREADY_EXISTS;
    case EACCES: case EPERM: case EROFS: return TF_PERMISSION_DENIED;
    case EDQUOT: case EMFILE: case EMLINK: case ENFILE: case ENOBUFS: case ENODATA: case ENOMEM:
    case ENOSPC: case ENOSR: case EUSERS: return TF_RESOURCE_EXHAUSTED;
    case EADDRINUSE: case EBADF: case EBUSY: case ECHILD: case EISCONN: case EISDIR: case ENOTBLK:
    case ENOTCONN: case ENOTDIR: case ENOTEMPTY: case EPIPE: case ESHUTDOWN: case ETXTBSY:
    return TF_FAILED_PRECONDITION;
    case EDEADLOCK: case ESTALE: return TF_ABORTED;
    case EFBIG: case EOVERFLOW: case ERANGE: return TF_OUT_OF_RANGE;
    case EAFNOSUPPORT: case ENOSYS: case ENOTSUP: case EPFNOSUPPORT: case EPROTONOSUPPORT:
    case ESOCKTNOSUPPORT: case EXDEV: return TF_UNIMPLEMENTED;
    case EAGAIN: case ECONNABORTED: case ECONNREFUSED: case ECONNRESET: case EHOSTDOWN:
    case EHOSTUNREACH: case EINTR: case ENETDOWN: case ENETRESET: case ENETUNREACH: case ENOLCK:
    case ENOLINK: case ENONET: return TF_UNAVAILABLE;
    default: return TF_UNKNOWN;
  }
}

void TF_SetStatusFromIOError(TF_Status* status, int number, const char* context) {
  char message[4096];
  snprintf(message, sizeof message, "%s; %s", context, strerror(number));
  TF_SetStatus(status, code_of(number), message);
}

static void free_data(void* data, size_t length) { free(data); }

/* For Python. */
TF_CAPI_EXPORT void tailrace_fill_buffer(TF_Buffer* buffer, const void* data, size_t length) {
  *buffer = (TF_Buffer){memcpy(malloc(length + 1), data, length), length, free_data};
}

TF_Buffer* TF_NewBuffer(void) { return calloc(1, sizeof(TF_Buffer)); }
TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return *buffer; }

TF_Buffer* TF_NewBufferFromString(const void* data, size_t length) {
  TF_Buffer* buffer = TF_NewBuffer();
  tailrace_fill_buffer(buffer, data, length);
  return buffer;
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer && buffer->data_deallocator) buffer->data_deallocator((void*)buffer->data, buffer->length);
  free(buffer);
}
