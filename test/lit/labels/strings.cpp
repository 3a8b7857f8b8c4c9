// clang-format off
// C++'s strings, references, smart pointers and methods, also where only the calling convention
// tells the place of an argument.
// RUN: %fresh
// RUN: for build in 'g++ -O0' 'clang++ -O2'; do \
// RUN:   $build -g -std=c++17 %s -o strings && xgraph record --label by_value:text --label by_reference:text \
// RUN:     --label view:text --label 'app::Server::handle:request->url' --label handle:port \
// RUN:     --label 'after_object:last' --label 'shared:request->method' -- ./strings && \
// RUN:   %S/Inputs/rows | LC_ALL=C sort | FileCheck %s --implicit-check-not=[ || exit 1; done
// CHECK: after_object(Owner, Empty, int) [7]: 1
// CHECK: app::Server::handle(Request const&) const [/index 8080]: 1
// CHECK: by_reference({{.*}}) [a text that is too long to lie in the object]: 1
// CHECK: by_value({{.*}}) [short]: 1
// CHECK: shared({{.*}}) [post]: 1
// CHECK: view({{.*}}) [a\x00b]: 1
//
// RUN: xgraph top trace.xray --by-label --all | grep -F 'Server::handle [/index 8080]'
// clang-format on
#include <memory>
#include <string>
#include <string_view>

#define CALLED __attribute__((noinline))

volatile long sink;

enum class Method : unsigned char { get, post };
struct Target {
  std::string url;
};
struct Request : Target {
  Method method;
};
struct Owner {
  long first = 1, second = 2;
  ~Owner() {
    sink = first;
  }
};
struct Empty {};

// NOLINTBEGIN(performance-unnecessary-value-param): passing by value is what is tested
CALLED std::string by_value(std::string text) {
  return text + text;
}
CALLED void by_reference(const std::string &text) {
  sink = static_cast<long>(text.size());
}
CALLED void view(int before, std::string_view text) {
  sink = before + text[text.size() - 1];
}
CALLED void after_object(Owner owner, Empty /*unused*/, int last) {
  sink = owner.second + last;
}
CALLED void shared(std::shared_ptr<Request> request) {
  sink = static_cast<long>(request->method);
}
// NOLINTEND(performance-unnecessary-value-param)

namespace app {
struct Server {
  int port = 8080;
  void handle(const Request &request) const;
};

CALLED void Server::handle(const Request &request) const {
  sink = port + static_cast<long>(request.url.size());
}
} // namespace app

int main() {
  by_value("short");
  by_reference("a text that is too long to lie in the object");
  view(1, std::string_view("a\0bc", 3));
  after_object({}, {}, 7);
  const auto request = std::make_shared<Request>(Request{{"/index"}, Method::post});
  shared(request);
  app::Server().handle(*request);
}
