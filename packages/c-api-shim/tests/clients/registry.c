/* What is known of ops: their definitions, their kernels, and ApiDefs. */
#include "helpers.h"
#include "tensorflow/c/c_api_experimental.h"

static void listen(const char* message) {}

static TF_Buffer find(TF_Buffer list, const char* name) {
  TF_Buffer op;
  while ((op = field(list, 1, 0)).data) {
    TF_Buffer own = field(op, 1, 0);
    if (own.length == strlen(name) && !memcmp(own.data, name, own.length)) break;
    const char* rest = (const char*)op.data + op.length;
    list = (TF_Buffer){rest, (const char*)list.data + list.length - rest, NULL};
  }
  return op;
}

/* The order of its allowed values means nothing. */
static void show_attribute(TF_Buffer attr) {
  TF_Buffer allowed = field(attr, 7, 0);
  int sum = 0;
  for (size_t i = 0; i < allowed.length; i++) sum += ((const unsigned char*)allowed.data)[i];
  attr.length -= allowed.length, printf("  allowed %d,", sum), show_bytes(" attribute", attr);
}

static void show_api(TF_ApiDefMap* map, const char* name) {
  TF_Buffer* found = TF_ApiDefMapGet(map, name, strlen(name), S);
  show_bytes(name, found ? *found : (TF_Buffer){0}), TF_DeleteBuffer(found);
}

int main(void) {
  TF_RegisterLogListener(listen), new_graph();
  TF_Buffer *all = TF_GetAllOpList(), *one = TF_NewBuffer();
  const char* names[] = {"NoOp", "Placeholder", "Const", "Assign", "ConcatV2", "IdentityN", "LeakyRelu", "MatMul",
                         "Conv2D", "While", "RandomUniform", "Cast", "AddV2", "Absent", NULL};
  for (const char** name = names; *name; name++) {
    TF_Buffer op = find(*all, *name), attr;
    printf("%s: listed %d\n", *name, op.data != NULL);
    show_fields("  input", op, 2), show_fields("  output", op, 3);
    for (int i = 0; (attr = field(op, 4, i)).data; i++) show_attribute(attr);
    NUMBER(TF_OpIsStateful(*name, S)), failed("stateful");
  }
  TF_GraphGetOpDef(G, "Identity", one, S), show_bytes("Identity", *one);
  TRY("Absent", TF_GraphGetOpDef(G, "Absent", TF_NewBuffer(), S));
  TEXT(TF_GetNumberAttrForOpListInput("ConcatV2", 0, S));
  TRY("no list", TF_GetNumberAttrForOpListInput("ConcatV2", 1, S));
  TRY("input 2", TF_GetNumberAttrForOpListInput("ConcatV2", 2, S));
  TRY("Absent", TF_GetNumberAttrForOpListInput("Absent", 0, S));

  for (const char** name = names; *name; name++) NUMBER(TF_GetRegisteredKernelsForOp(*name, S)->length > 0);
  show_bytes("kernel", field(field(*TF_GetRegisteredKernelsForOp("MatMul", S), 1, 0), 1, 0));
  NUMBER(find(*TF_GetAllRegisteredKernels(S), "Softmax").data != NULL);

  TF_ApiDefMap* map = TF_NewApiDefMap(all, S);
  TRY("put", TF_ApiDefMapPut(map, BYTES(
      "op { graph_op_name: 'LeakyRelu' visibility: HIDDEN endpoint { name: 'nn.leaky' }\n"
      "in_arg { name: 'features' rename_to: 'x' description: 'In.' }\n"
      "attr { name: 'alpha' default_value { f: 0.5 } } summary: 'Leaks.'\n"
      "description: <<END\nIt's \"two\" \\ lines,\nof b\303\251ta.\nEND\n}\n"
      "op { graph_op_name: 'Absent' }"), S));
  TRY("put", TF_ApiDefMapPut(map, BYTES("op { graph_op_name: 'LeakyRelu' description_prefix: 'First.' }"
                                        "op { graph_op_name: 'Sub' arg_order: 'y' arg_order: 'x' }"), S));
  TRY("broken", TF_ApiDefMapPut(map, BYTES("op {"), S));
  TRY("no such input", TF_ApiDefMapPut(map, BYTES("op { graph_op_name: 'Neg' in_arg { name: 'z' } }"), S));
  TRY("wrong order", TF_ApiDefMapPut(map, BYTES("op { graph_op_name: 'Mul' arg_order: 'x' }"), S));
  show_api(map, "LeakyRelu"), show_api(map, "Sub"), show_api(map, "Placeholder"), show_api(map, "Absent");
  TRY("too late", TF_ApiDefMapPut(map, BYTES(""), S)), TF_DeleteApiDefMap(map);
  TRY("broken list", TF_NewApiDefMap(TF_NewBufferFromString(BYTES("\377")), S));

  TRY("plugin", TF_RegisterFilesystemPlugin("./absent.so", S));
  TF_DeleteLibraryHandle(NULL), TF_DeletePluggableDeviceLibraryHandle(NULL), TF_DeleteServer(NULL);
}
