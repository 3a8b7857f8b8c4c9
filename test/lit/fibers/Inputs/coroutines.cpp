// Usage: coroutines SHAPE [COUNT]
// A small event loop, and coroutines of several shapes. It prints what it measures of `handle`.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#define APART __attribute__((noinline))

using namespace std::chrono;
using any_coroutine = std::coroutine_handle<>;

static std::mutex lock;
static std::multimap<steady_clock::time_point, any_coroutine> timers;
static std::vector<double> latencies;
static std::atomic<int> sessions;
static std::atomic<long> sink;
static int unit = 1000;

struct nap {
  int units;
  static bool await_ready() {
    return false;
  }
  void await_suspend(any_coroutine waiter) const {
    const auto time = steady_clock::now() + microseconds(units * unit);
    const std::scoped_lock held(lock);
    timers.emplace(time, waiter);
  }
  static void await_resume() {}
};

APART void run_loop() {
  while (sessions) {
    any_coroutine next;
    if (const std::scoped_lock held(lock);
        !timers.empty() && timers.begin()->first <= steady_clock::now())
      next = timers.extract(timers.begin()).mapped();
    if (next)
      next.resume();
    else
      std::this_thread::sleep_for(20us);
  }
}

template <class Start> struct task {
  struct promise_type {
    any_coroutine awaiter = std::noop_coroutine();
    std::exception_ptr error;
    task get_return_object() {
      return task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    static Start initial_suspend() {
      return {};
    }
    struct transfer : std::suspend_always {
      static any_coroutine await_suspend(std::coroutine_handle<promise_type> done) noexcept {
        return done.promise().awaiter;
      }
    };
    static transfer final_suspend() noexcept {
      return {};
    }
    static std::suspend_always yield_value(int) {
      return {};
    }
    static void return_void() {}
    void unhandled_exception() {
      error = std::current_exception();
    }
  };

  std::coroutine_handle<promise_type> own;
  explicit task(std::coroutine_handle<promise_type> made) : own(made) {}
  task(task &&other) noexcept : own(std::exchange(other.own, {})) {}
  ~task() {
    if (own)
      own.destroy();
  }
  bool await_ready() {
    return own.done();
  }
  any_coroutine await_suspend(any_coroutine awaiter) {
    own.promise().awaiter = awaiter;
    return Start().await_ready() ? std::noop_coroutine() : any_coroutine(own);
  }
  void await_resume() {
    if (own.promise().error)
      std::rethrow_exception(own.promise().error);
  }
};

using lazy = task<std::suspend_always>;
using eager = task<std::suspend_never>;

// It destroys itself.
struct detached {
  struct promise_type {
    static detached get_return_object() {
      return {};
    }
    static std::suspend_never initial_suspend() {
      return {};
    }
    static std::suspend_never final_suspend() noexcept {
      return {};
    }
    static void return_void() {}
    static void unhandled_exception() {}
  };
};

struct stopwatch {
  steady_clock::time_point began = steady_clock::now();
  void stop() const {
    const double took = duration<double, std::micro>(steady_clock::now() - began).count();
    const std::scoped_lock held(lock);
    latencies.push_back(took);
  }
};

APART void parse() {
  sink++;
}

APART void render() {
  sink += 2;
}

APART void fail() {
  throw std::runtime_error("no");
}

template <class Task> APART Task cached() {
  parse();
  co_return;
}

template <class Task> APART Task query(int number) {
  co_await nap{number % 50 ? 1 : 20};
  if (number % 10 == 3)
    fail();
}

template <class Task> APART Task handle(int number) {
  const stopwatch watch;
  parse();
  co_await cached<Task>();
  try {
    co_await query<Task>(number);
  } catch (const std::runtime_error &) {
    sink++;
  }
  render();
  watch.stop();
}

template <class Task> APART detached session(int first, int count) {
  for (int i = 0; i < count; i++)
    co_await handle<Task>(first + i);
  sessions--;
}

namespace alone {
APART detached handle(int number) {
  const stopwatch watch;
  parse();
  co_await nap{number % 50 ? 1 : 20};
  render();
  watch.stop();
  sessions--;
}
} // namespace alone

// It starts each without awaiting it.
APART detached accept(int count) {
  for (int i = 0; i < count; i++) {
    sessions++;
    alone::handle(i);
    if (i % 4 == 3)
      co_await nap{1};
  }
  sessions--;
}

APART lazy generate() {
  for (;;) {
    parse();
    co_yield 1;
  }
}

namespace cancelled {
// It drops the generator before that has ended.
APART void handle() {
  const stopwatch watch;
  {
    const lazy numbers = generate();
    for (int i = 0; i < 3; i++) {
      numbers.own.resume();
      render();
    }
    std::this_thread::sleep_for(microseconds(unit));
  }
  watch.stop();
}
} // namespace cancelled

int main(int count, char **words) {
  const std::string_view shape = count > 1 ? words[1] : "";
  const int requests = count > 2 ? static_cast<int>(std::strtol(words[2], nullptr, 0)) : 200;
  unit = requests > 1000 ? 0 : unit;
  for (int i = 0; shape == "generator" && i < requests; i++)
    cancelled::handle();
  sessions = shape == "generator" ? 0 : shape == "detached" ? 1 : 4;
  if (shape == "detached")
    accept(requests);
  for (int i = 0; shape == "eager" && i < 4; i++)
    session<eager>(i * requests / 4, requests / 4);
  for (int i = 0; (shape == "lazy" || shape == "pool") && i < 4; i++)
    session<lazy>(i * requests / 4, requests / 4);
  std::thread other;
  if (shape == "pool")
    other = std::thread(run_loop);
  run_loop();
  if (other.joinable())
    other.join();
  if (unit)
    std::sort(latencies.begin(), latencies.end());
  std::printf("handle: p50 %.0f us p99 %.0f us\n", latencies[latencies.size() / 2],
              latencies[latencies.size() * 99 / 100]);
}
