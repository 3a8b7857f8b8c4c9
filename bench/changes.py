"""Changes to real programs, as a pull request might make them."""

from dataclasses import dataclass

Edit = tuple[str, str, str]  # a file, the text that it has once, and the text for that


@dataclass(frozen=True)
class Change:
    title: str
    program: str
    edits: tuple[Edit, ...]
    blamed: tuple[str, ...] = ()  # the edited function, or where it is inlined; none if harmless
    before: tuple[Edit, ...] = ()  # edits that make the base
    threads: int = 1


PEEK = "char Stream::peek() const {\n"
IN_HEADER = (
    ("src/stream.cpp", PEEK, "#if 0\n" + PEEK),
    ("src/stream.cpp", "m_readahead[0] != Stream::eof());\n}\n", "m_readahead[0] != 0);\n}\n#endif\n"),
    (
        "src/stream.h",
        "  char peek() const;",
        "  char peek() const { return m_readahead.empty() ? eof() : m_readahead[0]; }",
    ),
    (
        "src/stream.h",
        "  operator bool() const;",
        "  operator bool() const {\n"
        + "    return m_input.good() || (!m_readahead.empty() && m_readahead[0] != eof());\n  }",
    ),
)

UPPER_LOOP = "  for (i=0; i<l; i++)\n    p[i] = toupper(uchar(s[i]));\n"
UPPER = "static int str_upper (lua_State *L) {\n"

RESET = "SQLITE_API int sqlite3_reset(sqlite3_stmt *pStmt){\n  int rc;\n"


def locking(work: int) -> tuple[Edit, ...]:
    lock = "sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_APP1)"
    held = f"for(volatile int i=0; i<{work}; i++){{}}"
    return (("sqlite3.c", RESET, f"{RESET}sqlite3_mutex_enter({lock}); {held} sqlite3_mutex_leave({lock});\n"),)


CHANGES = (
    Change("no change", "yaml-cpp", ()),
    Change("`peek` moves from the header", "yaml-cpp", (), before=IN_HEADER),
    Change(
        "a rename",
        "yaml-cpp",
        (
            ("src/stream.h", "  char get();", "#define AdvanceCurrent StepForward\n  char get();"),
        ),
    ),
    Change(
        "a split function",
        "Lua",
        (
            (
                "src/lstrlib.c",
                UPPER,
                "__attribute__((noinline)) static void shout (char *p, const char *s, size_t l) {\n"
                "  for (size_t k=0; k<l; k++) p[k] = toupper(uchar(s[k]));\n}\n" + UPPER,
            ),
            ("src/lstrlib.c", UPPER_LOOP, "  shout(p, s, l);\n"),
        ),
    ),
    Change(
        "reordered code",
        "Lua",
        (
            (
                "src/lvm.c",
                "void luaV_execute (lua_State *L, CallInfo *ci) {",
                '__attribute__((section(".text.startup")))\n'
                + "void luaV_execute (lua_State *L, CallInfo *ci) {",
            ),
        ),
    ),
    Change("the same lock, written anew", "SQLite", locking(2), before=locking(1), threads=2),
    Change(
        "`getenv` in `peek`",
        "yaml-cpp",
        (("src/stream.cpp", PEEK, PEEK + '  if (getenv("YAML_TRACE") || getenv("YAML_DEBUG")) abort();\n'),),
        ("YAML::Stream::peek() const",),
    ),
    Change(
        "`peek` copies its deque",
        "yaml-cpp",
        (("src/stream.cpp", PEEK, PEEK + "  auto copy = m_readahead;\n  if (!copy.empty()) return copy[0];\n"),),
        ("YAML::Stream::peek() const",),
    ),
    Change(
        "a lost reserve",
        "yaml-cpp",
        (("src/scanscalar.cpp", "      scalar += ch;\n", "      scalar += ch;\n      scalar.reserve(2000);\n      scalar.shrink_to_fit();\n"),),
        ("YAML::ScanScalar",),
    ),
    Change(
        "a worse hash",
        "Lua",
        (("src/lstring.c", "  for (; l > 0; l--)\n    h ^=", "  for (l = l > 1 ? 1 : l; l > 0; l--)\n    h ^="),),
        ("luaS_hash", "internshrstr", "luaS_newlstr"),
    ),
    Change(
        "a rare sleep",
        "Lua",
        (
            (
                "src/lstrlib.c",
                UPPER,
                "int usleep (unsigned);\n" + UPPER + "  static int n; if (++n % 5000 == 0) usleep(3000);\n",
            ),
        ),
        ("str_upper",),
    ),
    Change("a lock held longer", "SQLite", locking(900), ("sqlite3_reset",), locking(1), threads=2),
)

PLAIN_SCALAR = "  // check the start\n"
RECHECK = (
    (
        "src/emitterutils.cpp",
        PLAIN_SCALAR,
        "  for (int k = 0; k < 5; k++)\n"
        "    for (char c : str) { volatile long n = std::strtol(std::string(1, c).c_str(), nullptr, 36); (void)n; }\n"
        + PLAIN_SCALAR,
    ),
)
ENCODED = "  ret.resize(out - &ret[0]);\n  return ret;\n}\n\nstatic const"
VALIDATE = (
    (
        "src/binary.cpp",
        ENCODED,
        "  for (std::size_t i = 0; i < ret.size(); i += 4) if (*(volatile char *)&ret[i] == 1) return {};\n" + ENCODED,
    ),
)

# For the harnesses that run for a fixed time. Each edit slows one of their four benchmarks.
FIXED_TIME_CHANGES = (
    CHANGES[0],
    CHANGES[1],
    Change("a speed-up of `EncodeBase64`", "yaml-cpp", (), before=VALIDATE),
    Change("a speed-up of `ScanScalar`", "yaml-cpp", (), before=CHANGES[8].edits),
    Change("`EncodeBase64` validates", "yaml-cpp", VALIDATE, ("YAML::EncodeBase64",)),
    CHANGES[8],
    Change(
        "plain scalars are checked twice",
        "yaml-cpp",
        RECHECK,
        ("YAML::Utils::(anonymous namespace)::IsValidPlainScalar", "YAML::Utils::ComputeStringFormat"),
    ),
)
