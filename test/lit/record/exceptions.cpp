// By default basic mode stops recording after a few dozen throws, and beneath 64 frames.
// RUN: %fresh
// RUN: %xray_cxx %s -o prog
// RUN: xgraph record ./prog
// RUN: xgraph trace.xray -f json | %inputs/show-profile count | FileCheck %s
// CHECK-DAG: {{^}}app::descend(int): 5001
// CHECK-DAG: {{^}}app::attempt(): 500
// CHECK-DAG: {{^}}app::fail(): 500
// RUN: xgraph trace.xray -e p99 -c max --all | grep 'app::attempt'

namespace app {

static volatile int sink;

[[gnu::noinline]] void fail() {
  throw 1;
}

[[gnu::noinline]] void attempt() {
  try {
    fail();
  } catch (int value) {
    sink = value;
  }
}

[[gnu::noinline]] void descend(int depth) {
  if (depth)
    descend(depth - 1);
  sink = depth;
}

} // namespace app

int main() {
  for (int i = 0; i < 500; i++)
    app::attempt();
  app::descend(5000);
}
