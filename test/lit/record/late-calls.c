/* More threads than there are slots, each of which makes a call after the recorder has seen it end.
 * RUN: %fresh && %xray_cc %s -o prog && xgraph record ./prog
 * RUN: xgraph trace.xray --strict -f json | %show count | grep -x 'job: 17000'
 */
#include <pthread.h>
#include <stddef.h>

static pthread_key_t key;

static void linger(void *value) {
  pthread_setspecific(key, value);
}

static void *job(void *unused) {
  pthread_setspecific(key, &key);
  return unused;
}

int main(void) {
  pthread_key_create(&key, linger);
  for (int i = 0; i < 17000; i++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, job, NULL) != 0 || pthread_join(thread, NULL) != 0)
      return 1;
  }
  return 0;
}
