/* Reads a handwritten digit with a SavedModel, through TensorFlow's C API.

   read_digit MODEL IMAGE.png */
#include <stdio.h>

#include "tensorflow/c/c_api.h"

static void check(const TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "Error: %s\n", TF_Message(status));
  exit(1);
}

/* A string tensor of shape [1] that holds a file. */
static TF_Tensor* file_tensor(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) perror(path), exit(1);
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, (int64_t[]){1}, 1, sizeof(TF_TString));
  TF_TString_Init(TF_TensorData(tensor));
  char chunk[4096];
  for (size_t size; (size = fread(chunk, 1, sizeof chunk, file));)
    TF_TString_AppendN(TF_TensorData(tensor), chunk, size);
  fclose(file);
  return tensor;
}

int main(int argc, char** argv) {
  if (argc != 3) return fprintf(stderr, "Usage: %s MODEL IMAGE.png\n", argv[0]), 2;
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  const char* tag = "serve";
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, argv[1], &tag, 1, graph, NULL, status);
  check(status);

  /* `tailrace show --dir MODEL --all` lists these names. */
  TF_Output input = {TF_GraphOperationByName(graph, "serving_default_image"), 0};
  TF_Operation* call = TF_GraphOperationByName(graph, "StatefulPartitionedCall_1");
  TF_Output outputs[] = {{call, 0}, {call, 1}};
  TF_Tensor *image = file_tensor(argv[2]), *results[2];
  TF_SessionRun(session, NULL, &input, &image, 1, outputs, results, 2, NULL, 0, NULL, status);
  check(status);

  const float* confidence = TF_TensorData(results[0]);
  const TF_TString* label = TF_TensorData(results[1]);
  printf("%.*s %.4f\n", (int)TF_StringGetSize(label), TF_StringGetDataPointer(label), *confidence);

  TF_StringDealloc(TF_TensorData(image));
  TF_DeleteTensor(image);
  TF_DeleteTensor(results[0]);
  TF_DeleteTensor(results[1]);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}
