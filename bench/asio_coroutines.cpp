// Usage: asio_coroutines THREADS
// handle_request takes 1 ms, and 30 ms in 2% of the calls, for a slow backend.
#include <utility> // Boost 1.74 needs it first

#include "latencies.h"

#include <boost/asio.hpp>
#include <thread>

namespace asio = boost::asio;
using namespace std::chrono_literals;

APART void parse() {
  spin(20us);
  sink++;
}

APART asio::awaitable<void> query_backend(int number) {
  asio::steady_timer timer(co_await asio::this_coro::executor, number % 50 ? 1ms : 30ms);
  co_await timer.async_wait(asio::use_awaitable);
}

APART asio::awaitable<void> handle_request(int number) {
  const stopwatch watch;
  parse();
  co_await query_backend(number);
  watch.stop();
}

APART asio::awaitable<void> session() {
  for (int i = 0; i < 200; i++)
    co_await handle_request(i);
}

int main(int count, char **words) { // NOLINT(bugprone-exception-escape)
  asio::io_context context;
  for (int i = 0; i < 4; i++)
    asio::co_spawn(context, session(), asio::detached);
  std::vector<std::thread> threads(count > 1 ? std::strtoul(words[1], nullptr, 0) - 1 : 0);
  for (std::thread &thread : threads)
    thread = std::thread([&] { context.run(); });
  context.run();
  for (std::thread &thread : threads)
    thread.join();
  print_latencies();
}
