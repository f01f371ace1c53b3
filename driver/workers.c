#include "driver/workers.h"

#include "support/file.h"
#include "support/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKER_SOCKET = STDERR_FILENO + 1 };
enum { EXIT_OUT_OF_MEMORY = 71, EXIT_UNEXPECTED = 70 };
enum { MOST_PRINTED = 8 << 10, HEAP_STEP = 16 << 20 };

struct request {
    void *tag;
    struct bytes data;
};

struct worker {
    pid_t pid; /* 0 where none is running */
    int socket;
    int output; /* a file in memory that is its stdout and stderr */
    bool is_busy;
    void *tag;
};

struct worker_pool {
    struct arena *arena;
    worker_function *serve;
    void *context;
    struct worker *workers;
    struct pollfd *polls;
    size_t most, busy_count;
    VEC(struct request) queue;
    uint32_t started_count;
};

/* ---- Messages: a 64-bit size, then that many bytes ---- */

static bool send_all(int socket, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

static bool receive_all(int socket, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(socket, (char *)data + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

static bool send_message(int socket, struct bytes message)
{
    return send_all(socket, &message.size, sizeof message.size) &&
           send_all(socket, message.data, message.size);
}

static bool receive_message(struct arena *arena, int socket, struct bytes *message)
{
    if (!receive_all(socket, &message->size, sizeof message->size))
        return false;
    char *data = arena_alloc(arena, message->size);
    message->data = data;
    return receive_all(socket, data, message->size);
}

/* ---- The worker's side ---- */

static void skip_exit_handlers(void)
{
    _exit(EXIT_UNEXPECTED);
}

/* Nothing of the calling program may run here, and its files must not be held open. */
static void leave_the_program_behind(int socket, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    atexit(skip_exit_handlers);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_IGN)
            signal(number, SIG_DFL);
    }

    /* Either may have one of the numbers that the other is about to get. */
    socket = fcntl(socket, F_DUPFD, WORKER_SOCKET + 1);
    output = fcntl(output, F_DUPFD, WORKER_SOCKET + 1);
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0 ||
        dup2(socket, WORKER_SOCKET) < 0)
        _exit(EXIT_UNEXPECTED);
    closefrom(WORKER_SOCKET + 1);
}

static void serve_requests(void *context)
{
    const struct worker_pool *pool = context;
    for (bool is_connected = true; is_connected;) {
        struct text reply = {arena_new()};
        struct bytes request;
        is_connected = receive_message(reply.arena, WORKER_SOCKET, &request);
        if (is_connected) {
            pool->serve(pool->context, request, &reply);
            is_connected = send_message(WORKER_SOCKET, (struct bytes){reply.data, reply.size});
        }
        arena_free(reply.arena);
    }
}

static _Noreturn void be_a_worker(struct worker_pool *pool, int socket, int output)
{
    leave_the_program_behind(socket, output);
    /* Each kernel would otherwise give its memory back to the system and fault it in again. */
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_MMAP_THRESHOLD, HEAP_STEP);
    _exit(arena_guard(serve_requests, pool) ? EXIT_SUCCESS : EXIT_OUT_OF_MEMORY);
}

/* ---- The parent's side ---- */

/* Returns 0 or an errno value. */
static int start_worker(struct worker_pool *pool, struct worker *worker)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
        return errno;
    int output = memfd_create("ptx2gfx-worker", MFD_CLOEXEC);
    pid_t pid = output < 0 ? -1 : fork();
    if (pid == 0)
        be_a_worker(pool, sockets[1], output);

    int error = pid < 0 ? errno : 0;
    close(sockets[1]);
    if (error) {
        close(sockets[0]);
        if (output >= 0)
            close(output);
        return error;
    }
    *worker = (struct worker){pid, sockets[0], output};
    return 0;
}

/* Returns its wait status, or -1 if the program reaps its children in some other way. */
static int reap_worker(struct worker *worker)
{
    int status = -1;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->socket);
    close(worker->output);
    worker->pid = 0;
    return status;
}

static const char *take_printed(struct arena *arena, const struct worker *worker)
{
    char printed[MOST_PRINTED];
    ssize_t size = pread(worker->output, printed, sizeof printed, 0);
    if (size <= 0 || ftruncate(worker->output, 0) || lseek(worker->output, 0, SEEK_SET))
        return "";
    while (size && printed[size - 1] == '\n')
        size--;
    return arena_copy(arena, printed, (size_t)size);
}

static void explain_death(struct arena *arena, int status, struct worker_reply *reply)
{
    int signal_number = status >= 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool lacked_memory = (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY) ||
                         strstr(reply->printed, "out of memory") ||
                         strstr(reply->printed, "bad_alloc");
    bool was_stopped = signal_number == SIGKILL || signal_number == SIGTERM ||
                       signal_number == SIGINT || signal_number == SIGXCPU ||
                       signal_number == SIGXFSZ;
    reply->outcome = lacked_memory || was_stopped ? WORKER_LACKED_RESOURCES : WORKER_CRASHED;
    if (lacked_memory)
        reply->failure = "ran out of memory";
    else if (signal_number)
        reply->failure = arena_printf(arena, "ended with signal %d (%s)", signal_number,
                                      strsignal(signal_number));
    else
        reply->failure = "ended early";
}

/* Returns 0, or the errno value of a worker that could not start. */
static int hand_out_requests(struct worker_pool *pool)
{
    /* Running workers come first, because they are warm. */
    for (int may_start = 0; may_start < 2; may_start++) {
        for (size_t i = 0; i < pool->most && pool->started_count < pool->queue.count; i++) {
            struct worker *worker = &pool->workers[i];
            if (worker->is_busy || (!worker->pid && !may_start))
                continue;
            int error = worker->pid ? 0 : start_worker(pool, worker);
            if (error)
                return error;

            struct request request = pool->queue.items[pool->started_count++];
            worker->is_busy = true;
            worker->tag = request.tag;
            pool->busy_count++;
            /* If the worker has died, waiting for its reply shows that. */
            if (!send_message(worker->socket, request.data))
                shutdown(worker->socket, SHUT_RDWR);
        }
    }
    return 0;
}

static struct worker *wait_for_any(struct worker_pool *pool)
{
    nfds_t count = 0;
    for (size_t i = 0; i < pool->most; i++) {
        const struct worker *worker = &pool->workers[i];
        pool->polls[i] = (struct pollfd){worker->is_busy ? worker->socket : -1, POLLIN};
        count = worker->is_busy ? i + 1 : count;
    }
    while (poll(pool->polls, count, -1) < 0 && errno == EINTR)
        continue;
    /* Should poll fail, reading from the last busy worker does the waiting. */
    size_t ready = 0;
    while (ready + 1 < count && !pool->polls[ready].revents)
        ready++;
    return &pool->workers[ready];
}

struct worker_pool *workers_new(struct arena *arena, size_t most, worker_function *serve,
                                void *context)
{
    struct worker_pool *pool = ARENA_NEW(arena, struct worker_pool);
    *pool = (struct worker_pool){arena, serve, context, .most = most};
    pool->workers = ARENA_ARRAY(arena, struct worker, most);
    pool->polls = ARENA_ARRAY(arena, struct pollfd, most);
    return pool;
}

void workers_submit(struct worker_pool *pool, void *tag, struct bytes request)
{
    VEC_PUSH(pool->arena, &pool->queue, (struct request){tag, request});
}

bool workers_wait(struct worker_pool *pool, struct worker_reply *reply)
{
    int error = hand_out_requests(pool);
    if (!pool->busy_count) {
        if (!error)
            return false;
        *reply = (struct worker_reply){
            pool->queue.items[pool->started_count++].tag, WORKER_LACKED_RESOURCES,
            .failure = arena_printf(pool->arena, "could not start: %s", strerror(error)),
            .printed = ""};
        return true;
    }

    struct worker *worker = wait_for_any(pool);
    *reply = (struct worker_reply){worker->tag, WORKER_REPLIED};
    bool has_replied = receive_message(pool->arena, worker->socket, &reply->data);
    worker->is_busy = false;
    pool->busy_count--;
    reply->printed = take_printed(pool->arena, worker);
    if (!has_replied)
        explain_death(pool->arena, reap_worker(worker), reply);
    return true;
}

void workers_close(struct worker_pool *pool)
{
    for (size_t i = 0; i < pool->most; i++) {
        const struct worker *worker = &pool->workers[i];
        if (worker->is_busy)
            kill(worker->pid, SIGKILL);
        else if (worker->pid)
            shutdown(worker->socket, SHUT_RDWR);
    }
    for (size_t i = 0; i < pool->most; i++) {
        if (pool->workers[i].pid)
            reap_worker(&pool->workers[i]);
    }
}
