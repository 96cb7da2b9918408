/* A filesystem plugin that serves the local disk as SCHEME:///path. It is both C and C++.

   A second scheme, SCHEME "2", has only the functions that cannot be made of others. Defining SPOIL
   as a statement about `second` makes a faulty plugin. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include INTERFACE

#define NEW(type, count) (type*)calloc(count, sizeof(type))
#define STREAM(file) ((FILE*)(file)->plugin_file)
typedef const TF_Filesystem* Fs;
typedef const char* Path;

/* What has been opened and not cleaned up, for the tests to see. */
int live_handles;

static void report(bool ok, Path path, TF_Status* status) {
  if (ok) TF_SetStatus(status, TF_OK, "");
  else TF_SetStatusFromIOError(status, errno, path);
}

static void init(TF_Filesystem* fs, TF_Status* status) { live_handles++; report(true, "", status); }
static void cleanup(TF_Filesystem* fs) { live_handles--; }
void failing_init(TF_Filesystem* fs, TF_Status* status) {
  TF_SetStatus(status, TF_UNAVAILABLE, "out of order");
}

static void get_stat(Fs fs, Path path, TF_FileStatistics* out, TF_Status* status) {
  struct stat found;
  report(stat(path, &found) == 0, path, status);
  if (TF_GetCode(status) != TF_OK) return;
  out->length = found.st_size;
  out->mtime_nsec = found.st_mtime * 1000000000LL;
  out->is_directory = S_ISDIR(found.st_mode);
}

static void* open_stream(Path path, const char* mode, TF_Status* status) {
  struct stat found;
  FILE* stream = NULL;
  if (stat(path, &found) == 0 && S_ISDIR(found.st_mode)) errno = EISDIR;
  else stream = fopen(path, mode);
  report(stream, path, status);
  if (stream) __sync_fetch_and_add(&live_handles, 1);
  return stream;
}

static void new_reader(Fs fs, Path path, TF_RandomAccessFile* file, TF_Status* status) {
  file->plugin_file = open_stream(path, "r", status);
}
static void new_writer(Fs fs, Path path, TF_WritableFile* file, TF_Status* status) {
  file->plugin_file = open_stream(path, "w", status);
}
static void new_appender(Fs fs, Path path, TF_WritableFile* file, TF_Status* status) {
  file->plugin_file = open_stream(path, "a", status);
}

static void release(void* stream) { fclose((FILE*)stream); __sync_fetch_and_sub(&live_handles, 1); }
static void release_reader(TF_RandomAccessFile* file) { release(file->plugin_file); }
static void release_writer(TF_WritableFile* file) { release(file->plugin_file); }

static int64_t read_at(const TF_RandomAccessFile* file, uint64_t offset, size_t n, char* buffer,
                       TF_Status* status) {
  ssize_t count = pread(fileno(STREAM(file)), buffer, n, offset);
  report(count >= 0, "read", status);
  if (count >= 0 && (size_t)count < n) TF_SetStatus(status, TF_OUT_OF_RANGE, "the file has ended");
  return count;
}

static void append(const TF_WritableFile* file, const char* buffer, size_t n, TF_Status* status) {
  report(fwrite(buffer, 1, n, STREAM(file)) == n, "append", status);
}
static int64_t tell(const TF_WritableFile* file, TF_Status* status) {
  report(true, "", status);
  return ftell(STREAM(file));
}
static void flush(const TF_WritableFile* file, TF_Status* status) {
  report(fflush(STREAM(file)) == 0, "flush", status);
}

static void create_dir(Fs fs, Path path, TF_Status* s) { report(!mkdir(path, 0777), path, s); }
static void delete_file(Fs fs, Path path, TF_Status* s) { report(!unlink(path), path, s); }
static void delete_dir(Fs fs, Path path, TF_Status* s) { report(!rmdir(path), path, s); }
static void path_exists(Fs fs, Path path, TF_Status* s) { report(!access(path, F_OK), path, s); }
static void rename_file(Fs fs, Path from, Path to, TF_Status* s) { report(!rename(from, to), to, s); }

static char* translate_name(Fs fs, const char* uri) { return strdup(strstr(uri, "://") + 3); }

static int get_children(Fs fs, Path path, char*** entries, TF_Status* status) {
  struct dirent** found;
  int total = scandir(path, &found, NULL, NULL), count = 0;
  report(total >= 0, path, status);
  if (total < 0) return -1;
  *entries = NEW(char*, total);
  for (int i = 0; i < total; free(found[i++])) {
    const char* name = found[i]->d_name;
    if (strcmp(name, ".") && strcmp(name, "..")) (*entries)[count++] = strdup(name);
  }
  free(found);
  return count;
}

static void describe(TF_FilesystemPluginOps* ops, const char* scheme) {
  TF_SetFilesystemVersionMetadata(ops);
  ops->scheme = strdup(scheme);

  TF_RandomAccessFileOps* reader = ops->random_access_file_ops = NEW(TF_RandomAccessFileOps, 1);
  reader->cleanup = release_reader;
  reader->read = read_at;

  TF_WritableFileOps* writer = ops->writable_file_ops = NEW(TF_WritableFileOps, 1);
  writer->cleanup = release_writer;
  writer->append = append;
  writer->tell = tell;
  writer->flush = writer->close = flush;

  TF_FilesystemOps* fs = ops->filesystem_ops = NEW(TF_FilesystemOps, 1);
  fs->init = init;
  fs->cleanup = cleanup;
  fs->new_random_access_file = new_reader;
  fs->new_writable_file = new_writer;
  fs->new_appendable_file = new_appender;
  fs->create_dir = create_dir;
  fs->delete_file = delete_file;
  fs->delete_dir = delete_dir;
  fs->path_exists = path_exists;
  fs->stat = get_stat;
  fs->get_children = get_children;
}

void TF_InitPlugin(TF_FilesystemPluginInfo* info) {
  info->plugin_memory_allocate = malloc;
  info->plugin_memory_free = free;
  info->num_schemes = 2;
  TF_FilesystemPluginOps *first = info->ops = NEW(TF_FilesystemPluginOps, 2), *second = first + 1;
  describe(first, SCHEME);
  first->filesystem_ops->rename_file = rename_file;
  first->filesystem_ops->translate_name = translate_name;
  describe(second, SCHEME "2");
#ifdef SPOIL
  SPOIL;
#endif
}
