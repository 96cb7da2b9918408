/* Every setter and getter of a node's attributes. */
#include "helpers.h"

static void show_metadata(TF_Operation* op, const char* name) {
  TF_AttrMetadata m = TF_OperationGetAttrMetadata(op, name, S);
  if (failed(name)) return;
  bool is_sized = m.type == TF_ATTR_STRING || m.type == TF_ATTR_SHAPE;
  printf("%s: list %d of %lld, type %d, size %lld\n", name, m.is_list, (long long)m.list_size, m.type,
         is_sized ? (long long)m.total_size : -1);
}

static void show_all(TF_Operation* op) {
  char names[32][32] = {{0}};
  int n = TF_OperationGetNumAttrs(op);
  for (int i = 0; i < n; i++) {
    TF_OperationGetAttrName(op, i, names[i], S);
    if (TF_OperationGetAttrNameLength(op, i) != (int)strlen(names[i])) puts("wrong length");
  }
  qsort(names, n, sizeof *names, (int (*)(const void*, const void*))strcmp);
  for (int i = 0; i < n; i++) {
    TF_Buffer* value = TF_NewBuffer();
    show_metadata(op, names[i]);
    TF_OperationGetAttrValueProto(op, names[i], value, S);
    if (!strstr(names[i], "tensor")) show_bytes("  stored", *value);
    TF_DeleteBuffer(value);
  }
}

static TF_Operation* with_every_kind(void) {
  NODE("NoOp", "all");
  TF_SetAttrString(D, "_string", BYTES("a\0\377b"));
  TF_SetAttrString(D, "_blank", "", 0);
  TF_SetAttrStringList(D, "_strings", (const void*[]){"one", "", "three"}, LIST(size_t, 3, 0, 5));
  TF_SetAttrInt(D, "_int", -(1LL << 40)), TF_SetAttrInt(D, "_zero", 0);
  TF_SetAttrIntList(D, "_ints", DIMS(1, -2, 1LL << 50));
  TF_SetAttrFloat(D, "_float", 0.1f), TF_SetAttrFloatList(D, "_floats", LIST(float, 1.5, -2));
  TF_SetAttrBool(D, "_bool", 2), TF_SetAttrBoolList(D, "_bools", LIST(unsigned char, 1, 0, 7));
  TF_SetAttrType(D, "_type", TF_QINT8);
  TF_SetAttrTypeList(D, "_types", LIST(TF_DataType, TF_HALF, TF_STRING));
  TF_SetAttrShape(D, "_shape", DIMS(2, -1, 0));
  TF_SetAttrShape(D, "_scalar", NONE), TF_SetAttrShape(D, "_unknown", NULL, -1);
  TF_SetAttrShapeList(D, "_shapes", (const int64_t*[]){(int64_t[]){3, -1}, NULL, (int64_t[]){7}},
                      LIST(int, 2, 0, 1));
  TF_SetAttrTensorShapeProto(D, "_proto", BYTES("\22\2\10\5"), S);
  TF_SetAttrTensorShapeProtoList(D, "_protos", (const void*[]){"\22\2\10\5", "\30\1"},
                                 LIST(size_t, 4, 2), S);
  TF_SetAttrTensor(D, "_tensor", STRINGS("x", "a string too long to be held inline"), S);
  TF_SetAttrTensorList(D, "_tensors", LIST(TF_Tensor*, real(2), LONGS(1, 2), flag(true)), S);
  TF_SetAttrFuncName(D, "_function", BYTES("f"));
  TF_SetAttrValueProto(D, "_value", BYTES("\30\52"), S);
  TRY("a broken value", TF_SetAttrValueProto(D, "_value", BYTES("\377"), S));
  TRY("a broken shape", TF_SetAttrTensorShapeProto(D, "_proto", BYTES("\377"), S));
  return finish().oper;
}

static void getters(TF_Operation* op) {
  char text[16] = {0};
  void* starts[3];
  size_t lengths[3];
  TF_OperationGetAttrString(op, "_string", text, 4, S), show_bytes("string", (TF_Buffer){text, 5});
  TF_OperationGetAttrStringList(op, "_strings", starts, lengths, 3, text, 8, S);
  for (int i = 0; i < 3; i++) show_bytes("strings", (TF_Buffer){starts[i], lengths[i]});
  TRY("little storage", TF_OperationGetAttrStringList(op, "_strings", starts, lengths, 3, text, 7, S));

  int64_t ints[4] = {0}, *dims[3];
  float floats[2];
  unsigned char bools[3];
  TF_DataType types[2];
  int ranks[3];
  TF_OperationGetAttrInt(op, "_int", ints, S), NUMBER(ints[0]);
  TF_OperationGetAttrIntList(op, "_ints", ints, 2, S), show("two ints", vector(TF_INT64, ints, 4));
  TF_OperationGetAttrFloat(op, "_float", floats, S), show("float", real(*floats));
  TF_OperationGetAttrFloatList(op, "_floats", floats, 2, S), show("floats", vector(TF_FLOAT, floats, 2));
  TF_OperationGetAttrBool(op, "_bool", bools, S), NUMBER(bools[0]);
  TF_OperationGetAttrBoolList(op, "_bools", bools, 3, S), show("bools", vector(TF_UINT8, bools, 3));
  TF_OperationGetAttrType(op, "_type", types, S), NUMBER(types[0]);
  TF_OperationGetAttrTypeList(op, "_types", types, 2, S), show("types", vector(TF_INT32, types, 2));
  TF_OperationGetAttrShape(op, "_shape", ints, 3, S), show("shape", vector(TF_INT64, ints, 3));
  TRY("unknown shape", TF_OperationGetAttrShape(op, "_unknown", NULL, -1, S));
  TF_OperationGetAttrShapeList(op, "_shapes", dims, ranks, 3, ints, 3, S);
  for (int i = 0; i < 3; i++) show("shapes", vector(TF_INT64, dims[i], ranks[i]));
  TRY("little storage", TF_OperationGetAttrShapeList(op, "_shapes", dims, ranks, 3, ints, 2, S));
  TF_OperationGetAttrShapeList(op, "_protos", dims, ranks, 2, ints, 4, S), NUMBER(ranks[1]);

  TF_Buffer *buffer = TF_NewBuffer(), *buffers[2];
  TF_Tensor* tensors[3];
  TF_OperationGetAttrTensorShapeProto(op, "_shape", buffer, S), show_bytes("proto", *buffer);
  TRY("a full buffer", TF_OperationGetAttrTensorShapeProto(op, "_shape", buffer, S));
  TF_OperationGetAttrTensorShapeProtoList(op, "_protos", buffers, 2, S);
  for (int i = 0; i < 2; i++) show_bytes("protos", *buffers[i]), TF_DeleteBuffer(buffers[i]);
  TF_OperationGetAttrTensor(op, "_tensor", tensors, S), show("tensor", tensors[0]);
  TF_OperationGetAttrTensorList(op, "_tensors", tensors, 3, S);
  for (int i = 0; i < 3; i++) show("tensors", tensors[i]);

  for (const char** name = (const char*[]){"absent", "_function", NULL}; *name; name++) {
    puts(*name);
    TRY("string", TF_OperationGetAttrString(op, *name, text, 4, S));
    TRY("strings", TF_OperationGetAttrStringList(op, *name, starts, lengths, 3, text, 8, S));
    TRY("int", TF_OperationGetAttrInt(op, *name, ints, S));
    TRY("ints", TF_OperationGetAttrIntList(op, *name, ints, 2, S));
    TRY("float", TF_OperationGetAttrFloat(op, *name, floats, S));
    TRY("bool", TF_OperationGetAttrBool(op, *name, bools, S));
    TRY("type", TF_OperationGetAttrType(op, *name, types, S));
    TRY("shape", TF_OperationGetAttrShape(op, *name, ints, 3, S));
    TRY("shapes", TF_OperationGetAttrShapeList(op, *name, dims, ranks, 3, ints, 3, S));
    TRY("proto", TF_OperationGetAttrTensorShapeProto(op, *name, TF_NewBuffer(), S));
    TRY("protos", TF_OperationGetAttrTensorShapeProtoList(op, *name, buffers, 2, S));
    TRY("tensor", TF_OperationGetAttrTensor(op, *name, tensors, S));
    TRY("tensors", TF_OperationGetAttrTensorList(op, *name, tensors, 3, S));
    TRY("value", TF_OperationGetAttrValueProto(op, *name, TF_NewBuffer(), S));
    show_metadata(op, *name);
  }
  TRY("name 99", TF_OperationGetAttrName(op, 99, text, S));
  NUMBER(TF_OperationGetAttrNameLength(op, 99));
}

int main(void) {
  new_graph();
  TF_Operation* all = with_every_kind();
  show_all(all), getters(all);

  puts("defaults, and what the inputs imply");
  TF_Output x = placeholder("x", TF_FLOAT), squeezed = OP("Squeeze", "squeezed", x);
  show_all(x.oper), show_all(squeezed.oper), show_all(OP("MatMul", "product", x, x).oper);
  TRY("no ints", TF_OperationGetAttrIntList(squeezed.oper, "squeeze_dims", NONE, S));
  TF_Output n = placeholder("n", TF_INT32);
  NODE("IdentityN", "several"), TF_AddInputList(D, OUTS(x, n));
  show_all(finish().oper);
  NODE("FIFOQueueV2", "queue"), TF_SetAttrShapeList(D, "shapes", NULL, NONE);
  TF_SetAttrTypeList(D, "component_types", LIST(TF_DataType, TF_FLOAT)), show_all(finish().oper);
  NODE("Identity", "placed", x), TF_ColocateWith(D, squeezed.oper), TF_ColocateWith(D, x.oper);
  show_all(finish().oper);
  NODE("Identity", "replaced", x), TF_ColocateWith(D, x.oper);
  TF_SetAttrStringList(D, "_class", (const void*[]){"loc:@n"}, LIST(size_t, 6)), show_all(finish().oper);
  NODE("LeakyRelu", "open", x), TF_SetAttrPlaceholder(D, "alpha", "slope");
  TF_Operation* open = finish().oper;
  if (open) show_all(open);

  puts("mistakes");
  NODE("Identity", "a", x), TF_SetAttrInt(D, "bogus", 1), TRY("unknown", TF_FinishOperation(D, S));
  NODE("MatMul", "b", x, x), TF_SetAttrInt(D, "transpose_a", 1), TRY("kind", TF_FinishOperation(D, S));
  NODE("Squeeze", "c", x), TF_SetAttrInt(D, "squeeze_dims", 1), TRY("no list", TF_FinishOperation(D, S));
  NODE("Identity", "d", x), TF_SetAttrType(D, "T", TF_INT32), TRY("type", TF_FinishOperation(D, S));
  NODE("Cast", "e", x), TRY("missing", TF_FinishOperation(D, S));
  NODE("Unpack", "f", x), TF_SetAttrInt(D, "num", -1), TRY("minimum", TF_FinishOperation(D, S));
  NODE("BiasAdd", "g", x, x), TF_SetAttrString(D, "data_format", BYTES("XYZ"));
  TRY("not allowed", TF_FinishOperation(D, S));
  NODE("Placeholder", "i"), TF_SetAttrType(D, "dtype", TF_FLOAT), TF_SetAttrShape(D, "shape", DIMS(-2));
  TRY("size -2", TF_FinishOperation(D, S));
}
