/* The types of TensorFlow's C API. Every other header here includes this one. */
#ifndef TENSORFLOW_C_TAILRACE_TYPES_H_
#define TENSORFLOW_C_TAILRACE_TYPES_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/core/platform/ctstring.h"

#define TF_CAPI_EXPORT __attribute__((visibility("default")))

typedef unsigned char TF_Bool;

typedef enum TSL_Code {
  TF_OK, TF_CANCELLED, TF_UNKNOWN, TF_INVALID_ARGUMENT, TF_DEADLINE_EXCEEDED, TF_NOT_FOUND,
  TF_ALREADY_EXISTS, TF_PERMISSION_DENIED, TF_RESOURCE_EXHAUSTED, TF_FAILED_PRECONDITION,
  TF_ABORTED, TF_OUT_OF_RANGE, TF_UNIMPLEMENTED, TF_INTERNAL, TF_UNAVAILABLE, TF_DATA_LOSS,
  TF_UNAUTHENTICATED
} TF_Code;

typedef enum TF_DataType {
  TF_FLOAT = 1, TF_DOUBLE, TF_INT32, TF_UINT8, TF_INT16, TF_INT8, TF_STRING, TF_COMPLEX64,
  TF_INT64, TF_BOOL, TF_QINT8, TF_QUINT8, TF_QINT32, TF_BFLOAT16, TF_QINT16, TF_QUINT16, TF_UINT16,
  TF_COMPLEX128, TF_HALF, TF_RESOURCE, TF_VARIANT, TF_UINT32, TF_UINT64, TF_FLOAT8_E5M2,
  TF_FLOAT8_E4M3FN, TF_FLOAT8_E4M3FNUZ, TF_FLOAT8_E4M3B11FNUZ, TF_FLOAT8_E5M2FNUZ, TF_INT4,
  TF_UINT4, TF_INT2, TF_UINT2, TF_FLOAT4_E2M1FN, TF_COMPLEX = TF_COMPLEX64
} TF_DataType;

typedef enum TF_AttrType {
  TF_ATTR_STRING, TF_ATTR_INT, TF_ATTR_FLOAT, TF_ATTR_BOOL, TF_ATTR_TYPE, TF_ATTR_SHAPE,
  TF_ATTR_TENSOR, TF_ATTR_PLACEHOLDER, TF_ATTR_FUNC
} TF_AttrType;

typedef enum TFE_ContextDevicePlacementPolicy {
  TFE_DEVICE_PLACEMENT_EXPLICIT, TFE_DEVICE_PLACEMENT_WARN, TFE_DEVICE_PLACEMENT_SILENT,
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32
} TFE_ContextDevicePlacementPolicy;

typedef struct TSL_Status TF_Status;
#define TF_OPAQUE(name) typedef struct name name
TF_OPAQUE(TF_ApiDefMap);
TF_OPAQUE(TF_CheckpointReader);
TF_OPAQUE(TF_DeprecatedSession);
TF_OPAQUE(TF_DeviceList);
TF_OPAQUE(TF_Function);
TF_OPAQUE(TF_FunctionOptions);
TF_OPAQUE(TF_Graph);
TF_OPAQUE(TF_ImportGraphDefOptions);
TF_OPAQUE(TF_ImportGraphDefResults);
TF_OPAQUE(TF_Library);
TF_OPAQUE(TF_Operation);
TF_OPAQUE(TF_OperationDescription);
TF_OPAQUE(TF_Server);
TF_OPAQUE(TF_Session);
TF_OPAQUE(TF_SessionOptions);
TF_OPAQUE(TF_Tensor);
TF_OPAQUE(TFE_Context);
TF_OPAQUE(TFE_ContextOptions);
TF_OPAQUE(TFE_Op);
TF_OPAQUE(TFE_TensorDebugInfo);
TF_OPAQUE(TFE_TensorHandle);
#undef TF_OPAQUE

typedef void (*TF_PayloadVisitor)(const char* key, const char* value, void* capture);
typedef void (*TF_TensorDeallocator)(void* data, size_t length, void* argument);
typedef void (*TF_LogListener)(const char* message);

typedef struct TF_StringView { const char* data; size_t len; } TF_StringView;
typedef struct TF_Input { TF_Operation* oper; int index; } TF_Input;
typedef struct TF_Output { TF_Operation* oper; int index; } TF_Output;

typedef struct TF_Buffer {
  const void* data;
  size_t length;
  void (*data_deallocator)(void* data, size_t length);
} TF_Buffer;

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  int64_t list_size;
  TF_AttrType type;
  int64_t total_size;
} TF_AttrMetadata;

typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph* const cond_graph;
  const TF_Output* const cond_inputs;
  TF_Output cond_output;
  TF_Graph* const body_graph;
  const TF_Output* const body_inputs;
  TF_Output* const body_outputs;
  const char* name;
} TF_WhileParams;

#endif
