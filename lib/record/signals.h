/* Signals that are sent to us while a command runs are meant for the command. */
#ifndef XG_RECORD_SIGNALS_H
#define XG_RECORD_SIGNALS_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

/* Holds back the signals that would end us before the traces are safe. Returns a descriptor that
 * reads them, and gives the mask to go back to. */
int xg_catch_signals(sigset_t *mask);
/* Passes on those that have come, and notes any that would have ended us. */
void xg_forward_signals(int signals, pid_t child, int *stopping);

/* Passes on every signal that can be caught, but only if the command did not get it too, as it does
 * when the whole process group is signalled. Nothing in a signal tells that. So a witness, an idle
 * child of ours, is asked whether it got the same. Zeroed, it is xg_forward_signals. */
typedef struct {
  pid_t witness;
  int connection;
  GArray *delayed;
} xg_relay;

void xg_relay_open(xg_relay *relay, int signals);
/* Just before the command starts. It has got none of the signals so far. */
void xg_relay_expect_child(xg_relay *relay, int signals, int *stopping);
/* Returns how many microseconds may pass until the next call, unless a signal comes. */
gint64 xg_relay_work(xg_relay *relay, int signals, pid_t child, int *stopping);
void xg_relay_close(xg_relay *relay);

/* For a child of ours that `pkill xgraph` must not reach. */
void xg_rename_process(const char *name);

/* Ends as the command did: dies of its signal, or else returns its exit status. */
int xg_pass_on(int wait_status, const sigset_t *mask);

#endif
