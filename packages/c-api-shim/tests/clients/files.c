/* SavedModels and checkpoints. It runs in the repository's root, and is given a folder to write in. */
#include "helpers.h"
#include "tensorflow/c/c_api_experimental.h"

#define MODELS "packages/tailrace/tests/data/cli/"
#define CHECKPOINTS "packages/formats/tests/data/"

static TF_Buffer* meta_graph;

static void load(const char* label, const char* folder, const char** tags, int n) {
  new_graph(), meta_graph = TF_NewBuffer();
  session = TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, folder, tags, n, G, meta_graph, S);
  report(label);
}

static int by_text(const void* a, const void* b) { return strcmp(*(char**)a, *(char**)b); }

static void read_all(const char* prefix) {
  TF_CheckpointReader* reader = TF_NewCheckpointReader(prefix, S);
  if (failed("open")) return;
  const char* names[32];
  int n = TF_CheckpointReaderSize(reader);
  for (int i = 0; i < n; i++) names[i] = TF_CheckpointReaderGetVariable(reader, i);
  qsort(names, n, sizeof *names, by_text);
  for (int i = 0; i < n; i++) {
    if (!strcmp(names[i], "words")) continue; /* TensorFlow cannot put strings' slices together. */
    int64_t dims[4];
    int rank = TF_CheckpointReaderGetVariableNumDims(reader, names[i]);
    TF_CheckpointReaderGetVariableShape(reader, names[i], dims, rank, S);
    printf("has %d, type %d, ", TF_CheckpointReaderHasTensor(reader, names[i]),
           TF_CheckpointReaderGetVariableDataType(reader, names[i]));
    show("shape", vector(TF_INT64, dims, rank)), show(names[i], TF_CheckpointReaderGetTensor(reader, names[i], S));
  }
  TRY("wrong rank", TF_CheckpointReaderGetVariableShape(reader, names[0], (int64_t[7]){0}, 7, S));
  NUMBER(TF_CheckpointReaderHasTensor(reader, "absent")), show("absent", TF_CheckpointReaderGetTensor(reader, "absent", S));
  TF_DeleteCheckpointReader(reader);
}

static TF_Tensor* text(const char* value) {
  TF_Tensor* t = STRINGS(value);
  return TF_SetShape(t, NONE), t;
}

int main(int count, char** arguments) {
  char prefix[4096];
  snprintf(prefix, sizeof prefix, "%s/saved", arguments[1]);
  load("TF2", MODELS "tf2", LIST(const char*, "serve"));
  NUMBER(field(*meta_graph, 5, 0).length > 0), show_fields("tag", field(*meta_graph, 1, 0), 4);
  TF_Output x = named("serving_default_x"), y = named("StatefulPartitionedCall");
  show_shape("x", x), show_shape("y", y), NUMBER(TF_OperationNumOutputs(y.oper)), NUMBER(TF_GraphNumFunctions(G));
  feed(x, tensor(TF_FLOAT, DIMS(2, 3), (float[]){1, 2, 3, 4, 5, 6})), FETCH("served", y, nth(y, 1));
  feed(named("echo_data"), STRINGS("a", "\377")), FETCH("echo", named("PartitionedCall_1"));
  TF_Output more = OP("Neg", "more", y);
  feed(x, tensor(TF_FLOAT, DIMS(1, 3), (float[]){1, 2, 3})), FETCH("grown", more), FETCH("not fed", y);
  TF_Buffer* stored = graph_def();
  TRY("a used graph", TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, MODELS "tf2",
                                                   LIST(const char*, "serve"), G, NULL, S));
  new_graph(), TRY("import", TF_GraphImportGraphDef(G, stored, TF_NewImportGraphDefOptions(), S));
  feed(named("serving_default_x"), tensor(TF_FLOAT, DIMS(1, 3), (float[]){1, 2, 3}));
  FETCH("without variables", named("more"));

  load("one of two", MODELS "tf1", LIST(const char*, "train"));
  load("no tags", MODELS "tf2", NONE), load("no model", MODELS, LIST(const char*, "serve"));
  load("no folder", "absent", LIST(const char*, "serve")), NUMBER(session == NULL);

  read_all(CHECKPOINTS "types/ckpt"), read_all(CHECKPOINTS "sharded/ckpt"), read_all("absent/ckpt");
  new_graph();
  TF_Output path = constant("path", text(prefix)), names = constant("names", STRINGS("w"));
  TF_Output slices = constant("slices", STRINGS("")), w = constant("w", REALS(1, 2));
  NODE("SaveV2", "save", path, names, slices), TF_AddInputList(D, &w, 1);
  TF_Output save = finish();
  RUN("save", save), read_all(prefix);
}
