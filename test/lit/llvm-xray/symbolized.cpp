// With a binary that has debug information, names and files are llvm-xray's too. Its lines are 0.
// RUN: %fresh && %xray_cxx %s -o program
// RUN: env XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic xray_logfile_base=log.' \
// RUN:   XRAY_BASIC_OPTIONS=func_duration_threshold_us=0 ./program
// RUN: xgraph account log.* -instr_map=program -f csv > ours
// RUN: grep '"symbolized.cpp:[0-9]*:0","shapes::area(int, int)"' ours
// RUN: llvm-xray account log.* -instr_map=program -f csv > theirs
// RUN: sed -i 's/:[0-9]*:[0-9]*"/"/' ours theirs && diff theirs ours
//
// RUN: for flags in '' -y '--symbolize --no-demangle'; do \
// RUN:   xgraph convert log.* -m program -f yaml $flags | grep -v version: > ours && \
// RUN:   llvm-xray convert log.* -m program -f yaml $flags | grep -v version: | diff - ours \
// RUN:   || exit 1; done
// RUN: grep 'function: _ZN6shapes4areaEii' ours
//
// RUN: xgraph log.* -m program -o run.callgrind
// RUN: callgrind_annotate --threshold=100 run.callgrind \
// RUN:   | grep 'symbolized.cpp:shapes::area(int, int)'

namespace shapes {
[[gnu::noinline]] int area(int width, int height) {
  return width * height;
}
} // namespace shapes

int main(int argc, char **) {
  return shapes::area(argc, 2) + shapes::area(argc, 3) != 5;
}
