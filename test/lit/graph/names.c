// Names stay text in every kind of picture.
//
// RUN: %fresh
// RUN: %xray_cc -g0 %s -o program
// RUN: llvm-objcopy program --redefine-sym 'slashes=a\N\n\' --redefine-sym 'braces={x|<y>}]]>' \
// RUN:   --redefine-sym 'script=</script>"q"' --redefine-sym 'entity=&lt;&#65;&' \
// RUN:   --redefine-sym "$(printf 'invalid=caf\351')" --redefine-sym "$(printf 'line=a\nb')" \
// RUN:   --redefine-sym "huge=$(printf '&%%.0s' $(seq 20000))"
// RUN: xgraph record -o t.xray -- ./program
//
// RUN: xgraph t.xray -m program | python3 %S/Inputs/shown.py --limits > ours
// RUN: FileCheck %s --check-prefixes=LABEL,TOOLTIP < ours
// RUN: xgraph t.xray -m program --style=llvm | python3 %S/Inputs/shown.py > plain
// RUN: FileCheck %s --check-prefix=LABEL < plain
// RUN: xgraph t.xray -m program --style=llvm -v count | python3 %S/Inputs/shown.py > records
// RUN: FileCheck %s --check-prefix=LABEL < records
//
// LABEL-DAG: node: a\N\n\{{( |$)}}
// LABEL-DAG: node: {x|<y>}]]>
// LABEL-DAG: node: </script>"q"
// LABEL-DAG: node: &lt;&#65;&
// LABEL-DAG: node: caf�
// LABEL-DAG: node: a\x0ab
// LABEL-DAG: node: &&&&&&&&
// TOOLTIP-DAG: tooltip: a\N\n\ | 1 call
// TOOLTIP-DAG: tooltip: main → a\N\n\ | 1 call
// TOOLTIP-DAG: tooltip: </script>"q" | 1 call
// TOOLTIP-DAG: tooltip: &lt;&#65;& | 1 call
//
// RUN: xgraph t.xray -m program -f md > review
// RUN: FileCheck %s --check-prefix=MD --implicit-check-not='</script' < review
// MD: | &lt;/script&gt;"q"
// MD: <b>#60;/script#62;#34;q#34;</b>
//
// RUN: xgraph %traces/names/basic.xray -m %traces/names/map.yaml | python3 %S/Inputs/shown.py \
// RUN:   | FileCheck %s --check-prefix=CXX
// CXX-DAG: node: operator| |
// CXX-DAG: node: operator< |
// CXX-DAG: node: operator"" _kb |
// CXX-DAG: node: aééééééééééééééééééééééééé |
// CXX-DAG: node: with_an_inner_part:: | second |
// CXX-DAG: tooltip: int tpl<Bits, 3>(Bits&) |

#define DEFINE(name)                                                                               \
  __attribute__((noinline)) void name(void) {                                                      \
    __asm__ volatile("nop");                                                                       \
  }

DEFINE(slashes)
DEFINE(braces)
DEFINE(script)
DEFINE(entity)
DEFINE(invalid)
DEFINE(line)
DEFINE(huge)

int main(void) {
  slashes();
  braces();
  script();
  entity();
  invalid();
  line();
  huge();
  return 0;
}
