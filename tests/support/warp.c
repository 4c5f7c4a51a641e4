/* A CUDA warp as 32 coroutines that switch only at shuffles and barriers, so a missing barrier changes results.
 * The functions named ballpass_* replace the instructions in fem/kernels/backends/warp.py. Not thread-safe. */
#undef _FORTIFY_SOURCE /* it rejects jumps between stacks */
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum { WARP_SIZE = 32, STACK_BYTES = 1 << 18, SHARED_BYTES = 48 * 1024 };

static jmp_buf scheduler, continuations[WARP_SIZE]; /* swapcontext would make a system call at each switch */
static char stacks[WARP_SIZE][STACK_BYTES];
static _Alignas(64) char shared_memory[SHARED_BYTES];
static double shuffled_values[WARP_SIZE];
static int lane, finished_count;
static void (*kernel)(int64_t, int64_t);
static int64_t kernel_index, kernel_address;

int ballpass_synchronize_warp(void) {
    if (!_setjmp(continuations[lane])) _longjmp(scheduler, 1);
    return 0;
}

static void run_lane(void) {
    for (;;) {
        ballpass_synchronize_warp();
        kernel(kernel_index, kernel_address);
        finished_count++;
    }
}

__attribute__((constructor)) static void create_lanes(void) {
    for (lane = 0; lane < WARP_SIZE; lane++) {
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stacks[lane], .ss_size = STACK_BYTES};
        makecontext(&context, run_lane, 0);
        if (!_setjmp(scheduler)) setcontext(&context);
    }
}

static void resume_lane(void) {
    if (!_setjmp(scheduler)) _longjmp(continuations[lane], 1);
}

/* Return whether all lanes passed the same number of barriers. */
int run_warp(void (*function)(int64_t, int64_t), int64_t index, int64_t address) {
    kernel = function;
    kernel_index = index;
    kernel_address = address;
    memset(shared_memory, 0xFF, SHARED_BYTES);
    /* The order is pseudo-random, so that the leader runs both before and after the other lanes. */
    uint32_t state = 1;
    for (finished_count = 0; !finished_count;) {
        state = 1664525 * state + 1013904223;
        for (int position = 0; position < WARP_SIZE; position++) {
            lane = position ^ (state >> 27);
            resume_lane();
        }
    }
    return finished_count == WARP_SIZE;
}

int64_t ballpass_get_lane(void) { return lane; }

double ballpass_shuffle_xor_double(double value, int mask) {
    shuffled_values[lane] = value;
    ballpass_synchronize_warp();
    double result = shuffled_values[lane ^ mask];
    ballpass_synchronize_warp();
    return result;
}

float ballpass_shuffle_xor(float value, int mask) { return ballpass_shuffle_xor_double(value, mask); }

float ballpass_approximate_sqrt(float value) { return sqrtf(value); }

void *ballpass_get_shared_memory(void) { return shared_memory; }
