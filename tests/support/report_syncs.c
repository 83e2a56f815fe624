/* Preloaded into a process, this reports each sync to the socket that SYNC_SOCKET names, and
 * waits for the answer. disk.py listens there. A way of syncing that is not caught here counts as
 * no sync, so a gap can fail a check but cannot pass one. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { WHOLE = -1 };

static void report(int file, long start, long length) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("SYNC_SOCKET"));
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char answer;
    if (TEMP_FAILURE_RETRY(connect(line, (struct sockaddr *)&address, sizeof address)) != 0 ||
        dprintf(line, "/proc/%d/fd/%d %ld %ld\n", getpid(), file, start, length) < 0 ||
        TEMP_FAILURE_RETRY(read(line, &answer, 1)) != 1)
        abort();
    close(line);
}

int fsync(int file) {
    report(file, 0, WHOLE);
    return 0;
}

int fdatasync(int file) { return fsync(file); }

/* LMDB writes its meta page through a descriptor opened with O_DSYNC, which syncs those bytes
 * and no others. */
ssize_t pwrite(int file, const void *bytes, size_t length, off_t start) {
    ssize_t written = syscall(SYS_pwrite64, file, bytes, length, start);
    if (written > 0 && fcntl(file, F_GETFL) & O_DSYNC)
        report(file, start, written);
    return written;
}

ssize_t pwrite64(int file, const void *bytes, size_t length, off64_t start) {
    return pwrite(file, bytes, length, start);
}
