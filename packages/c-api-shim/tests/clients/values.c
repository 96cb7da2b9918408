/* Statuses, strings and tensors: their types, and who owns their memory. */
#include <errno.h>

#include "helpers.h"

void* to_dlpack(TFE_TensorHandle*, TF_Status*) __asm__("_ZN10tensorflow18TFE_HandleToDLPackEP16TFE_TensorHandleP10TSL_Status");
int* dl_device(TFE_TensorHandle*, TF_Status*) __asm__("_ZN10tensorflow15TFE_GetDLDeviceEP16TFE_TensorHandleP10TSL_Status");
void dl_delete(void*) __asm__("_ZN10tensorflow30TFE_CallDLManagedTensorDeleterEPv");
TFE_TensorHandle* from_dlpack(void*, TF_Status*, TFE_Context*)
    __asm__("_ZN10tensorflow20TFE_HandleFromDLPackEPvP10TSL_StatusP11TFE_Context");

enum { LARGE = 1 << 18 };
static int freed;

static void spoil(void* data, size_t length, void* block) { memset(data, 255, length), free(block), freed++; }
static void visit(const char* key, const char* value, void* unused) { printf("payload %s %s\n", key, value); }

/* 0, 1, 2... in memory that is overwritten when it is given back. */
static TF_Tensor* lent(int count, int offset) {
  float* block = aligned_alloc(64, 4 * count + 64);
  for (int i = 0; i < count; i++) block[offset + i] = i;
  return TF_NewTensor(TF_FLOAT, DIMS(count), block + offset, 4 * count, spoil, block);
}

static void statuses(void) {
  TEXT(TF_Version());
  TF_SetPayload(S, "ignored", "while OK"), TF_ForEachPayload(S, visit, NULL);
  TF_SetStatus(S, TF_ABORTED, "why"), TF_SetPayload(S, "key", "old"), TF_SetPayload(S, "key", "new");
  TF_ForEachPayload(S, visit, NULL), TEXT(TF_Message(S));
  printf("codes of errno:");
  for (int number = 0; number <= EHWPOISON; number++)
    TF_SetStatusFromIOError(S, number, "file"), printf(" %d", TF_GetCode(S));
  TF_SetStatusFromIOError(S, ENOENT, "file"), printf("\n"), TEXT(TF_Message(S));
  TF_SetStatus(S, TF_OK, "dropped"), TEXT(TF_Message(S)), TF_DeleteStatus(TF_NewStatus());
  show_bytes("buffer", TF_GetBuffer(TF_NewBufferFromString(BYTES("a\0b"))));
}

static void plain(void) {
  printf("sizes:");
  for (int type = TF_FLOAT; type <= TF_UINT4; type++) printf(" %zu", TF_DataTypeSize(type));
  printf("\n"), NUMBER(TF_TensorDefaultAlignment());
  TF_Tensor *t = lent(16, 0), *view = real(0);
  NUMBER(TF_TensorIsAligned(t)), NUMBER(TF_TensorByteSize(t)), NUMBER(TF_TensorMaybeMove(t) == t);
  TRY("other size", TF_TensorBitcastFrom(t, TF_INT32, view, DIMS(3), S));
  TF_TensorBitcastFrom(t, TF_INT64, view, DIMS(2, 4), S), NUMBER(TF_TensorData(view) == TF_TensorData(t));
  TF_DeleteTensor(t), NUMBER(freed), TF_SetShape(view, DIMS(8)), show("view", view), NUMBER(freed);
  t = lent(16, 1), NUMBER(freed), NUMBER(TF_TensorMaybeMove(t) == t), show("unaligned", t);
  float* block = aligned_alloc(64, 64);
  NUMBER(TF_NewTensor(TF_FLOAT, DIMS(17), block, 64, spoil, block) == NULL), NUMBER(freed);
  t = TF_AllocateTensor(TF_FLOAT, DIMS(0, 3), 0), NUMBER(TF_TensorByteSize(t)), show("empty", t);
  t = TF_AllocateTensor(TF_FLOAT, DIMS(2), 64), NUMBER(TF_TensorByteSize(t));
  TF_TensorFromProto(TF_NewBufferFromString(BYTES("\10\1\22\4\22\2\10\2\52\4\0\0\200\77")), t, S), show("proto", t);
  TRY("broken", TF_TensorFromProto(TF_NewBufferFromString(BYTES("\377")), real(0), S));

  TF_TString s;
  const char* text = "a text of more than twenty-two bytes";
  TF_StringInit(&s), NUMBER(TF_StringGetType(&s)), NUMBER(TF_StringGetCapacity(&s));
  for (int size = 22; size < 24; size++)
    TF_StringCopy(&s, text, size), NUMBER(TF_StringGetType(&s)), NUMBER(TF_StringGetCapacity(&s));
  TF_StringAssignView(&s, text, 5), NUMBER(TF_StringGetType(&s)), NUMBER(TF_StringGetDataPointer(&s) == text);
  NUMBER(TF_StringGetCapacity(&s)), TF_StringDealloc(&s);
}

static void types(TFE_Context* context) {
  new_graph();
  for (int type = TF_FLOAT; type <= TF_FLOAT8_E4M3FN; type++) {
    if (!TF_DataTypeSize(type)) continue;
    char name[8], bytes[32] = {1, 0, 1, 65, 2, 3, 4, 66};
    TF_Tensor* t = vector(type, bytes, 2);
    show("handle", TFE_TensorHandleResolve(TFE_NewTensorHandle(t, S), S));
    TF_Output c = (sprintf(name, "c%d", type), constant(name, vector(type, bytes, 2)));
    TF_Output x = (name[0] = 'x', placeholder(name, type)), y = (name[0] = 'y', OP("Identity", name, x));
    feed(x, t), FETCH("session", c, y);
  }
  TF_Output q = placeholder("q", TF_QUINT8), low = constant("low", real(0)), high = constant("high", real(510));
  TF_Output y = OP("Dequantize", "dequantized", q, low, high);
  NODE("QuantizeV2", "quantized", y, low, high), TF_SetAttrType(D, "T", TF_QUINT8);
  TF_Output back = finish(), s = placeholder("s", TF_STRING), lengths = OP("StringLength", "lengths", s);
  feed(q, vector(TF_QUINT8, "\1\377", 2)), FETCH("quantized", y, back);
  TF_Output same = OP("Identity", "same", s);
  TF_Tensor* words = STRINGS("", "short", "one that is too long to be held inline", "");
  TF_StringAssignView((TF_TString*)TF_TensorData(words) + 3, BYTES("a\0\377"));
  NUMBER(TF_TensorByteSize(words)), feed(s, words), FETCH("strings", same, lengths);
  feed(s, strings(NONE)), FETCH("no strings", same, lengths);
}

static void ownership(TFE_Context* context) {
  new_graph(), freed = 0;
  TF_Output x = placeholder("x", TF_FLOAT), axis = constant("axis", integer(0)), top = OP("Max", "top", x, axis);
  TF_Output v = variable("VarHandleOp", "v", DIMS(LARGE)), set = OP("AssignVariableOp", "set", v, x);
  TF_Output value = read_variable("value", v), c = constant("c", lent(LARGE, 0)), same = OP("Identity", "same", x);
  NUMBER(freed);
  for (int i = 0; i < 4; i++) feed(x, lent(LARGE, 0)), FETCH("largest", top), NUMBER(freed);
  feed(x, lent(LARGE, 0)), FETCH("passed through", same), NUMBER(freed);
  TF_Output clash = OP("MatMul", "clash", x, x);
  feed(x, lent(LARGE, 0)), FETCH("a failure", clash), NUMBER(freed);
  feed(x, lent(LARGE, 0)), RUN("set", set), FETCH("kept", value, c);
  new_graph(), NUMBER(freed);

  TF_Tensor* t = lent(LARGE, 0);
  TFE_TensorHandle *handle = TFE_NewTensorHandle(t, S), *copy;
  TF_DeleteTensor(t), NUMBER(freed), NUMBER(dl_device(handle, S)[0]);
  dl_delete(to_dlpack(handle, S)), copy = from_dlpack(to_dlpack(handle, S), S, context);
  TFE_DeleteTensorHandle(handle), NUMBER(freed), show("shared", TFE_TensorHandleResolve(copy, S));
  TFE_DeleteTensorHandle(copy), NUMBER(freed);
}

int main(void) {
  TFE_Context* context = TFE_NewContext(TFE_NewContextOptions(), S);
  statuses(), plain(), types(context), ownership(context);
}
