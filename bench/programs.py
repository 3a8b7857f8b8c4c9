"""Real programs, from their own sources, built with the flags that `xgraph flags` prints."""

import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import CORES, Command, output_of
from debian import source_package
from sqlite import amalgamation
from workloads import LLVM, ROOT, Workloads, make

COMPILERS = {"clang": (f"clang-{LLVM}", f"clang++-{LLVM}"), "gcc": ("gcc", "g++")}


@dataclass(frozen=True)
class Recipe:
    root: Path
    sources: Sequence[Path]
    flags: Sequence[str]
    arguments: Sequence[object]  # for a run of about a second
    libraries: Sequence[str] = ()


def recipe(work: Workloads, name: str, root: Path | None = None) -> Recipe:
    """`root` is a changed copy of the program's source."""
    bench = ROOT / "bench"
    if name == "SQLite":
        root = root or amalgamation(work.folder)
        flags = [f"-I{root}", f"-I{ROOT}/include", "-DSQLITE_DEFAULT_MEMSTATUS=0"]
        return Recipe(root, [root / "sqlite3.c", bench / "sqlite_workload.c"], flags, [1, 64])
    if name == "Lua":
        root = root or source_package(work.folder, "lua5.4")
        (work.folder / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "any"\n')
        sources = [path for path in sorted(root.glob("src/*.c")) if path.name != "luac.c"]
        return Recipe(root, sources, ["-DLUA_USE_POSIX", f"-I{work.folder}"], [bench / "lua_workload.lua", 60])
    if name == "LevelDB":
        root = root or source_package(work.folder, "leveldb")
        library = [path for part in ("db", "table", "util") for path in sorted(root.glob(f"{part}/*.cc"))]
        sources = [path for path in library if not re.search("_test|windows|leveldbutil", path.name)]
        flags = [f"-I{root}", f"-I{root}/include", "-DLEVELDB_PLATFORM_POSIX", "-DHAVE_FDATASYNC", "-DNDEBUG"]
        arguments = [f"--db={work.folder}/database", "--benchmarks=fillrandom,readrandom", "--num=300000"]
        return Recipe(root, [*sources, root / "benchmarks/db_bench.cc"], flags, arguments, ["-lgmock", "-lgtest"])
    if name == "cmark":
        root = root or source_package(work.folder, "cmark")
        configured = work.folder / "cmark-headers"
        make(configured / "src/config.h", ["cmake", "-S", root, "-B", configured, "-DCMARK_TESTS=OFF"])
        sources = [path for path in sorted(root.glob("src/*.c")) if path.name != "main.c"]
        flags = [f"-I{root}/src", f"-I{configured}/src", "-DNDEBUG"]
        return Recipe(root, [*sources, bench / "cmark_workload.c"], flags, [root / "test/spec.txt", 800])
    root = root or source_package(work.folder, "yaml-cpp")
    sources = [*sorted(root.glob("src/*.cpp")), bench / "yaml_workload.cpp"]
    return Recipe(root, sources, [f"-I{root}/include", "-std=c++11"], [40])


def flags_of(work: Workloads, compiler: str, *options: str) -> list[str]:
    return output_of(work.xgraph, "flags", compiler, *options).split()


def compile_program(work: Workloads, plan: Recipe, folder: Path, compiler: str, *extra: str, bare: bool = False) -> Path:
    """Objects that are in the folder already are kept. A `bare` program is not instrumented."""
    driver = COMPILERS[compiler][any(path.suffix != ".c" for path in plan.sources)]
    flags = ["-O2", "-w", *([] if bare else flags_of(work, compiler)), *plan.flags, *extra]
    folder.mkdir(parents=True, exist_ok=True)

    def compile_one(source: Path) -> Path:
        target = folder / f"{source.stem}.o"
        return make(target, [driver, *flags, "-c", source, "-o", target], quiet=True)

    with ThreadPoolExecutor(CORES) as pool:
        objects = list(pool.map(compile_one, plan.sources))
    link = [*([] if bare else flags_of(work, compiler, "--link")), *plan.libraries, "-pthread", "-lm"]
    return make(folder / "program", [driver, *objects, *link, "-o", folder / "program"], quiet=True)


def built(work: Workloads, name: str, compiler: str = "clang", *extra: str) -> Command:
    """The command that runs the program's workload."""
    plan = recipe(work, name)
    folder = work.folder / "".join([name, "-", compiler, *extra])
    return [compile_program(work, plan, folder, compiler, *extra), *plan.arguments]


def in_two_threads(work: Workloads, name: str, compiler: str) -> Command:
    """Each thread does the whole of the usual work."""
    program, *arguments = built(work, name, compiler)
    if name == "SQLite":
        return [program, 2, *arguments[1:]]
    if name == "LevelDB":
        return [program, "--threads=2", *arguments]
    folder = Path(str(program)).parent
    link = [*flags_of(work, compiler, "--link"), "-Wl,--wrap=main", "-pthread", "-lm", "-o", folder / "twice"]
    parts = [*sorted(folder.glob("*.o")), "-xc", ROOT / "bench/twice.c"]
    return [make(folder / "twice", [COMPILERS[compiler][1], *parts, *link], quiet=True), *arguments]


def redis(work: Workloads, compiler: str = "clang") -> Path:
    """The folder of a whole build, as its own Makefile makes it."""
    folder = work.folder / ("redis" if compiler == "clang" else f"redis-{compiler}")
    if not folder.exists():
        shutil.copytree(source_package(work.folder, "redis"), folder, symlinks=True)
    settings = [
        f"CC={COMPILERS[compiler][0]}",
        f"REDIS_CFLAGS={' '.join(flags_of(work, compiler))}",
        f"REDIS_LDFLAGS={' '.join(flags_of(work, compiler, '--link'))}",
    ]
    make(folder / "src/redis-benchmark", ["make", "-C", folder, f"-j{CORES}", "MALLOC=libc", *settings])
    return folder
