"""Run as: lit --param build=BUILD_FOLDER test/lit. scripts/test does it."""

import os
import shutil
import subprocess

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]

here = os.path.dirname(os.path.abspath(__file__))
root = os.path.dirname(os.path.dirname(here))
build = os.path.abspath(lit_config.params.get("build", os.path.join(root, "build")))
version = subprocess.check_output([f"{root}/scripts/llvm-version"], text=True).strip()
llvm = f"/usr/lib/llvm-{version}/bin"

config.name = "xgraph"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".test", ".c", ".cpp"]
config.excludes = ["Inputs"]
config.test_source_root = here
config.test_exec_root = os.path.join(build, "lit")

# /usr/bin comes early for Debian's python3, which has the modules that tests import.
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), os.path.join(here, "Inputs"), llvm, "/usr/bin", config.environment["PATH"]]
)
config.environment["PYTHONPATH"] = os.path.join(here, "Inputs")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["XDG_CACHE_HOME"] = os.path.join(build, "lit-cache")
config.environment["LC_ALL"] = "C.UTF-8"
# GLib's own allocator would hide leaks and races from the sanitizers.
config.environment["G_SLICE"] = "always-malloc"
config.environment["G_DEBUG"] = "fatal-criticals"
# A sanitizer's report must not pass for the exit status 1 that a test expects.
# To see past GLib where memory was allocated, add fast_unwind_on_malloc=0, which is slow.
config.environment["ASAN_OPTIONS"] = "abort_on_error=1"
config.environment["UBSAN_OPTIONS"] = "abort_on_error=1:print_stacktrace=1"
# Pango's font threads use GLib's locks, which ThreadSanitizer cannot see.
config.environment["TSAN_OPTIONS"] = (
    "abort_on_error=1:halt_on_error=1:ignore_noninstrumented_modules=1"
)
suppressions = os.path.join(here, "Inputs", "leaks.supp")
config.environment["LSAN_OPTIONS"] = f"suppressions={suppressions}:print_suppressions=0"

xray = "-O1 -g -pthread -fxray-instrument -fxray-instruction-threshold=1"
gcc = "-O1 -g -pthread"
inputs = os.path.join(here, "Inputs")
config.substitutions += [
    ("%xray_cxx", f"clang++ {xray} -I{root}/include"),
    ("%xray_cc", f"clang {xray} -I{root}/include"),
    ("%gcc_cxx", f"g++ {gcc}"),
    ("%gcc_cc", f"gcc {gcc}"),
    ("%traces", os.path.join(inputs, "traces")),
    ("%inputs", inputs),
    ("%exits", os.path.join(inputs, "exits")),
    ("%make_trace", os.path.join(inputs, "make-trace")),
    ("%counts", "xgraph trace.xray -f json | %show count"),
    ("%show", os.path.join(inputs, "show-profile")),
    ("%fresh", "rm -rf %t && mkdir -p %t && cd %t"),
    ("%root", root),
    ("%build", build),
]

config.available_features.add(f"llvm-{version}")
config.environment["BROWSERS"] = "chromium firefox-esr"
if lit_config.params.get("sanitized"):
    config.available_features.add("sanitized")
    config.environment["BROWSERS"] = "chromium"  # the page is the same in every build
if os.geteuid() == 0:
    config.available_features.add("root")
for tool in ("cargo", "musl-gcc", "llvm-bolt"):
    if shutil.which(tool, path=config.environment["PATH"]):
        config.available_features.add(tool)
for name in ("CARGO_HOME", "RUSTUP_HOME", "HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
if subprocess.run(["unshare", "-m", "true"], capture_output=True, check=False).returncode == 0:
    config.available_features.add("mounts")
if subprocess.run(["unshare", "-rn", "true"], capture_output=True, check=False).returncode == 0:
    config.available_features.add("user-namespaces")
