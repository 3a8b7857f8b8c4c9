#ifndef XG_SUPPORT_PARALLEL_H
#define XG_SUPPORT_PARALLEL_H

/* Runs `work` on up to `count` threads, this one as worker 0, and waits for them. Threads that
 * cannot be started are done without, so workers must take their tasks from a shared supply. */
void xg_parallel(unsigned count, void (*work)(void *context, unsigned worker), void *context);

/* How many threads to use when the user did not say. */
unsigned xg_default_jobs(void);

#endif
