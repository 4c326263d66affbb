/* Preloaded into the broker. Files in the folder $DISK_SHIM switch its faults on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static const char *path_of(const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s", getenv("DISK_SHIM"), name);
    return path;
}

static int is_on(const char *fault) {
    char path[PATH_MAX];
    return access(path_of(fault, path), F_OK) == 0;
}

static int fail(int cause) {
    errno = cause;
    return -1;
}

/* The length of the file "syncs" is the count. */
static void count_sync(void) {
    char path[PATH_MAX];
    int tally = open(path_of("syncs", path), O_WRONLY | O_APPEND);
    if (write(tally, ".", 1) != 1) abort();
    close(tally);
}

static int sync_with(int (*real)(int), int file) {
    count_sync();
    while (is_on("StalledSync")) usleep(1000);
    return is_on("FailedSync") ? fail(EIO) : real(file);
}

int fdatasync(int file) { return sync_with(REAL(fdatasync), file); }

int fsync(int file) { return sync_with(REAL(fsync), file); }

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t position) {
    struct stat64 status;
    int grows = fstat64(file, &status) == 0 && position + (off64_t)count > status.st_size;
    if (is_on("NoWrites") || (grows && is_on("NoGrowth"))) return fail(ENOSPC);
    return REAL(pwrite64)(file, bytes, count, position);
}
