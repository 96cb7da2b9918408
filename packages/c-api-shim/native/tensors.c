/* Tensors and their strings, which need no Python. Several tensors may share one counted storage. */
#include <stdatomic.h>

#include "tensorflow/c/eager/dlpack.h"

enum { ALIGNMENT = 64 };

typedef struct {
  atomic_long users;
  size_t length;
  TF_TensorDeallocator deallocator;
  void* argument;
} Storage;

/* _bridge/tensors.py reads the fields before `storage`. */
struct TF_Tensor { TF_DataType type; int rank; int64_t* dims; void* data; Storage* storage; };

size_t TF_DataTypeSize(TF_DataType type) {
  switch (type) {
    case TF_COMPLEX128: return 16;
    case TF_DOUBLE: case TF_COMPLEX64: case TF_INT64: case TF_UINT64: return 8;
    case TF_FLOAT: case TF_INT32: case TF_QINT32: case TF_UINT32: return 4;
    case TF_INT16: case TF_UINT16: case TF_QINT16: case TF_QUINT16: case TF_HALF: case TF_BFLOAT16:
      return 2;
    case TF_STRING: case TF_RESOURCE: case TF_VARIANT: return 0;
    default: return type >= TF_FLOAT && type <= TF_FLOAT4_E2M1FN;
  }
}

/* -1 if a size is negative or the product overflows. */
static int64_t bytes_for(TF_DataType type, const int64_t* dims, int rank) {
  int64_t bytes = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type);
  for (int i = 0; i < rank; i++)
    if (dims[i] < 0 || __builtin_mul_overflow(bytes, dims[i], &bytes)) return -1;
  return rank < 0 ? -1 : bytes;
}

static void* allocate(size_t length) {
  void* data;
  return posix_memalign(&data, ALIGNMENT, length ? length : 1) ? NULL : data;
}

static void free_data(void* data, size_t length, void* argument) { free(data); }

static void free_strings(void* data, size_t length, void* argument) {
  for (size_t i = 0; i < length / sizeof(TF_TString); i++) TF_TString_Dealloc((TF_TString*)data + i);
  free(data);
}

static void set_dims(TF_Tensor* tensor, const int64_t* dims, int rank) {
  int64_t* copy = rank ? memcpy(malloc(rank * sizeof *dims), dims, rank * sizeof *dims) : NULL;
  free(tensor->dims);
  tensor->dims = copy, tensor->rank = rank;
}

static void release(TF_Tensor* tensor) {
  Storage* storage = tensor->storage;
  if (--storage->users) return;
  if (storage->deallocator) storage->deallocator(tensor->data, storage->length, storage->argument);
  free(storage);
}

static bool fits(const TF_Tensor* tensor, TF_DataType type, const int64_t* dims, int rank) {
  return (uint64_t)bytes_for(type, dims, rank) <= tensor->storage->length;
}

TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int rank, void* data, size_t length,
                        TF_TensorDeallocator deallocator, void* argument) {
  if ((uintptr_t)data % ALIGNMENT && TF_DataTypeSize(type)) {
    void* copy = allocate(length);
    if (copy) memcpy(copy, data, length);
    if (deallocator) deallocator(data, length, argument);
    if (!copy) return NULL;
    data = copy, deallocator = free_data;
  }
  TF_Tensor* tensor = malloc(sizeof *tensor);
  *tensor = (TF_Tensor){type, 0, NULL, data, malloc(sizeof(Storage))};
  *tensor->storage = (Storage){1, length, deallocator, argument};
  if (!fits(tensor, type, dims, rank)) return TF_DeleteTensor(tensor), NULL;
  set_dims(tensor, dims, rank);
  return tensor;
}

/* As in TensorFlow, strings that the caller puts here remain the caller's to free. */
TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int rank, size_t length) {
  void* data = allocate(length);
  if (data && type == TF_STRING) memset(data, 0, length);
  return data ? TF_NewTensor(type, dims, rank, data, length, free_data, NULL) : NULL;
}

void TF_DeleteTensor(TF_Tensor* tensor) {
  if (!tensor) return;
  release(tensor);
  free(tensor->dims);
  free(tensor);
}

/* For Python: a copy of `data`. For strings that is all their characters, cut by `sizes`. */
TF_CAPI_EXPORT TF_Tensor* tailrace_copy_tensor(TF_DataType type, const int64_t* dims, int rank,
                                               const char* data, const int64_t* sizes) {
  size_t length = bytes_for(type, dims, rank);
  TF_Tensor* tensor = TF_AllocateTensor(type, dims, rank, length);
  if (!tensor) return NULL;
  if (type != TF_STRING) return memcpy(tensor->data, data, length), tensor;
  tensor->storage->deallocator = free_strings;
  for (size_t i = 0; i < length / sizeof(TF_TString); data += sizes[i++])
    TF_TString_Copy((TF_TString*)tensor->data + i, data, sizes[i]);
  return tensor;
}

/* For Python: make `to` a view of what `from` holds. */
TF_CAPI_EXPORT void tailrace_share_tensor(const TF_Tensor* from, TF_Tensor* to) {
  from->storage->users++;
  release(to);
  to->type = from->type, to->data = from->data, to->storage = from->storage;
  set_dims(to, from->dims, from->rank);
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to,
                          const int64_t* dims, int rank, TF_Status* status) {
  bool is_plain = TF_DataTypeSize(from->type) && TF_DataTypeSize(type);
  if (!is_plain || bytes_for(type, dims, rank) != bytes_for(from->type, from->dims, from->rank))
    return TF_SetStatus(status, TF_INVALID_ARGUMENT,
                        "A bitcast needs types of a fixed size, and must keep the number of bytes.");
  tailrace_share_tensor(from, to);
  to->type = type;
  set_dims(to, dims, rank);
  TF_SetStatus(status, TF_OK, NULL);
}

/* A shape that the storage cannot hold is not taken. */
void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int rank) {
  if (fits(tensor, tensor->type, dims, rank)) set_dims(tensor, dims, rank);
}

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  return tensor->storage->users == 1 && tensor->storage->deallocator == free_data ? tensor : NULL;
}

size_t TF_TensorDefaultAlignment(void) { return ALIGNMENT; }
bool TF_TensorIsAligned(const TF_Tensor* tensor) { return (uintptr_t)tensor->data % ALIGNMENT == 0; }
TF_DataType TF_TensorType(const TF_Tensor* tensor) { return tensor->type; }
int TF_NumDims(const TF_Tensor* tensor) { return tensor->rank; }
size_t TF_TensorByteSize(const TF_Tensor* tensor) { return tensor->storage->length; }
void* TF_TensorData(const TF_Tensor* tensor) { return tensor->data; }
int64_t TF_TensorElementCount(const TF_Tensor* t) { return bytes_for(TF_UINT8, t->dims, t->rank); }

int64_t TF_Dim(const TF_Tensor* tensor, int axis) {
  return axis >= 0 && axis < tensor->rank ? tensor->dims[axis] : -1;
}

void TF_StringInit(TF_TString* s) { TF_TString_Init(s); }
void TF_StringCopy(TF_TString* s, const char* data, size_t n) { TF_TString_Copy(s, data, n); }
void TF_StringAssignView(TF_TString* s, const char* data, size_t n) { TF_TString_AssignView(s, data, n); }
const char* TF_StringGetDataPointer(const TF_TString* s) { return TF_TString_GetDataPointer(s); }
TF_TString_Type TF_StringGetType(const TF_TString* s) { return TF_TString_GetType(s); }
size_t TF_StringGetSize(const TF_TString* s) { return TF_TString_GetSize(s); }
size_t TF_StringGetCapacity(const TF_TString* s) { return TF_TString_GetCapacity(s); }
void TF_StringDealloc(TF_TString* s) { TF_TString_Dealloc(s); }

void TFE_CallDLManagedTensorDeleter(void* pointer) {
  struct { char tensor[48]; void* context; void (*deleter)(void*); }* managed = pointer;
  if (managed && managed->deleter) managed->deleter(managed);
}
