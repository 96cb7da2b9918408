/* As much of TensorFlow's filesystem interface as plugin.c uses, for building it without TensorFlow.
   The oracle tests build the same plugin against the official header instead. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct TF_Status TF_Status;
typedef enum { TF_OK = 0, TF_FAILED_PRECONDITION = 9, TF_OUT_OF_RANGE = 11, TF_UNAVAILABLE = 14 } TF_Code;
void TF_SetStatus(TF_Status*, TF_Code, const char*);
void TF_SetStatusFromIOError(TF_Status*, int, const char*);
TF_Code TF_GetCode(const TF_Status*);

typedef struct { void* plugin_file; } TF_RandomAccessFile;
typedef struct { void* plugin_file; } TF_WritableFile;
typedef struct { void* plugin_filesystem; } TF_Filesystem;
typedef struct { int64_t length, mtime_nsec; bool is_directory; } TF_FileStatistics;

/* Untyped slots: only their order matters here. */
typedef struct { void *cleanup, *read; } TF_RandomAccessFileOps;
typedef struct { void *cleanup, *append, *tell, *flush, *sync, *close; } TF_WritableFileOps;
typedef struct {
  void *init, *cleanup, *new_random_access_file, *new_writable_file, *new_appendable_file;
  void *new_read_only_memory_region_from_file, *create_dir, *recursively_create_dir, *delete_file;
  void *delete_dir, *delete_recursively, *rename_file, *copy_file, *path_exists, *paths_exist;
  void *stat, *is_directory, *get_file_size, *translate_name, *get_children;
} TF_FilesystemOps;

#define TABLE(type, name) int name##_abi, name##_api; size_t name##_size; type* name;
typedef struct {
  char* scheme;
  TABLE(TF_FilesystemOps, filesystem_ops)
  TABLE(TF_RandomAccessFileOps, random_access_file_ops)
  TABLE(TF_WritableFileOps, writable_file_ops)
  TABLE(void, read_only_memory_region_ops)
} TF_FilesystemPluginOps;

typedef struct {
  size_t num_schemes;
  TF_FilesystemPluginOps* ops;
  void* (*plugin_memory_allocate)(size_t);
  void (*plugin_memory_free)(void*);
} TF_FilesystemPluginInfo;

static inline void TF_SetFilesystemVersionMetadata(TF_FilesystemPluginOps* ops) {
  ops->filesystem_ops_size = sizeof(TF_FilesystemOps);
  ops->random_access_file_ops_size = sizeof(TF_RandomAccessFileOps);
  ops->writable_file_ops_size = sizeof(TF_WritableFileOps);
}
