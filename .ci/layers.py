"""Checks the structure of the runtime crate: `layers.py ecs/src`.

A module may name only modules of its own layer and earlier ones, and only some may hold `unsafe`.
An add-on may name only itself and what the crate's root exports, as a user's crate could.
"""

import re
import sys
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

FEATURES = ["resource", "event", "relation", "index"]
# A module is in the layer of the longest of these paths that it starts with.
LAYERS = {
    "values": ["entity", "error", "support", "erased"],
    "types": ["types"],
    "analysis": ["access"],
    "storage": ["storage"],
    "stores": [*FEATURES, "component"],
    "manager": ["manager"],
    "queries": ["query", "spatial"],
    "systems": ["system", *(f"{feature}/{part}" for feature in FEATURES for part in ("calls", "param"))],
    "schedules": ["schedule"],
    "persistence": ["persist"],
    "reflection": ["reflect"],
    "face": ["prelude", "macros", "__private"],
    "add-ons": ["app"],
}
# Modules that may hold unsafe code. Any may declare an `unsafe trait`, which runs none.
UNSAFE = {"support", "erased", "types", "access/tests", "storage", "query", "system"}
UNSAFE |= {f"spatial/{part}" for part in ("block", "grid", "index", "layout", "param", "search")}
UNSAFE |= {f"{feature}/param" for feature in FEATURES}

RANK = {module: rank for rank, modules in enumerate(LAYERS.values()) for module in modules}
LAYER = {module: layer for layer, modules in LAYERS.items() for module in modules}

TOKEN = re.compile(
    r"""
      (?P<comment> /\* )
    | (?P<skip> //[^\n]*
        | [bc]?r(?P<hashes>\#*)".*?"(?P=hashes)
        | [bc]?"(?:\\.|[^"\\])*"
        | b?'(?:\\.[^']*|[^'\\])' )
    | :: | \w+ | \S
    """,
    re.VERBOSE | re.DOTALL,
)
COMMENT_EDGE = re.compile(r"/\*|\*/")


class Code(NamedTuple):
    """A file without its comments and literals: each token, and its line."""

    tokens: list[str]
    lines: list[int]

    def at(self, position: int) -> str:
        return self.tokens[position] if 0 <= position < len(self.tokens) else ""


def tokenize(text: str) -> Code:
    code, position, line = Code([], []), 0, 1
    while match := TOKEN.search(text, position):
        end = match.end()
        if match["comment"]:
            depth = 1
            while depth and (edge := COMMENT_EDGE.search(text, end)):
                depth, end = depth + (1 if edge[0] == "/*" else -1), edge.end()
        line += text.count("\n", position, end)
        position = end
        if not (match["comment"] or match["skip"]):
            code.tokens.append(match[0])
            code.lines.append(line)
    return code


def read_tree(code: Code, position: int, prefix: list[str]) -> tuple[list[list[str]], int]:
    """Reads a path or a `use` tree. Returns its paths from the crate's root, and where it ends."""
    path = list(prefix)
    while True:
        token = code.at(position)
        position += 1
        if token == "{":
            paths = []
            while code.at(position) not in ("}", ""):
                branch, position = read_tree(code, position, path)
                paths += branch
                position += 2 * (code.at(position) == "as")
                position += code.at(position) == ","
            return paths, position + 1
        if token == "crate":
            path = []
        elif token == "super":
            path = path[:-1]
        elif token != "self":
            path.append(token)
        if code.at(position) != "::":
            return [path], position
        position += 1


def named_paths(code: Code, module: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each path that starts at `crate` or `super`, with its line."""
    scopes, position = [module], 0
    while token := code.at(position):
        if token in ("crate", "super") and code.at(position + 1) in ("::", "as"):
            line = code.lines[position]
            paths, position = read_tree(code, position, scopes[-1])
            yield from ((line, path) for path in paths)
            continue
        if token == "{":
            inline_module = [code.at(position - 1)] if code.at(position - 2) == "mod" else []
            scopes.append(scopes[-1] + inline_module)
        elif token == "}":
            scopes.pop()
        position += 1


Origins = dict[tuple[str, ...], list[str]]


def module_of(name: str) -> list[str]:
    return [] if name == "lib.rs" else name.removesuffix(".rs").removesuffix("/mod").split("/")


def re_exports(code: Code, module: list[str]) -> Origins:
    """Where each name comes from that a module imports from its own submodules."""
    children = {code.at(position + 1) for position, token in enumerate(code.tokens) if token == "mod"}
    starts = (position + 1 for position, token in enumerate(code.tokens) if token == "use")
    paths = (path for start in starts if code.at(start) in children for path in read_tree(code, start, module)[0])
    return {(*module, path[-1]): path for path in paths if path[-1] not in children}


def resolve(path: list[str], origins: Origins) -> list[str]:
    """Follows re-exports, so that none hides the layer of a name."""
    for length in range(1, len(path) + 1):
        if origin := origins.get(tuple(path[:length])):
            return resolve(origin + path[length:], origins)
    return path


def listed(path: list[str], modules: Container[str]) -> str | None:
    """The longest of `modules` that `path` starts with."""
    prefixes = ("/".join(path[:length]) for length in range(len(path), 0, -1))
    return next((prefix for prefix in prefixes if prefix in modules), None)


def import_faults(code: Code, module: list[str], own: str, origins: Origins) -> Iterator[tuple[int, str]]:
    for line, path in named_paths(code, module):
        if path in ([], ["*"]):
            yield line, "imports the whole crate, which hides what it uses"
        elif (other := listed(resolve(path, origins), RANK)) is None:
            yield line, f"cannot tell which module `crate::{path[0]}` comes from"
        elif RANK[other] > RANK[own]:
            yield line, f"`{own}` ({LAYER[own]}) uses `{other}` ({LAYER[other]}), of a later layer"


def public_names(root: Code) -> set[str]:
    """The names that the crate's root exports and documents."""
    names = set()
    for position, token in enumerate(root.tokens):
        if token != "pub" or "".join(root.tokens[max(position - 7, 0) : position]) == "#[doc(hidden)]":
            continue
        if root.at(position + 1) == "mod":
            names.add(root.at(position + 2))
        elif root.at(position + 1) == "use":
            names |= {path[-1] for path in read_tree(root, position + 2, [])[0]}
    return names


def private_imports(code: Code, module: list[str], public: set[str]) -> Iterator[tuple[int, str]]:
    for line, path in named_paths(code, module):
        if not path or path[0] not in public:
            yield line, f"`{module[0]}` uses `{'::'.join(['crate', *path])}`, which is not public API"


def check(files: dict[str, str]) -> list[str]:
    """The faults in a crate, given the text of each file by its path under src/."""
    faults = []
    codes = {name: tokenize(text) for name, text in sorted(files.items())}
    if "#![deny(unsafe_code)]" not in "".join(codes["lib.rs"].tokens):
        faults.append("lib.rs:1: lacks #![deny(unsafe_code)]")
    origins = {}
    for name, code in codes.items():
        origins |= re_exports(code, module_of(name))
    for name, code in codes.items():
        module, found = module_of(name), []
        if listed(module, LAYERS["add-ons"]):
            found += private_imports(code, module, public_names(codes["lib.rs"]))
        elif own := listed(module, RANK):
            found += import_faults(code, module, own, origins)
        elif module:
            found.append((1, f"`{module[0]}` has no layer: give it one in .ci/layers.py"))
        if not listed(module, UNSAFE):
            for position, token in enumerate(code.tokens):
                if token == "unsafe" and code.at(position + 1) != "trait":
                    found.append((code.lines[position], "`unsafe` in a module that must be safe code"))
        faults += (f"{name}:{line}: {fault}" for line, fault in found)
    return faults


def main(source: Path) -> int:
    files = {path.relative_to(source).as_posix(): path.read_text("utf-8") for path in source.rglob("*.rs")}
    faults = check(files)
    for fault in faults:
        print(f"{source}/{fault}")
    print(f"faults in {len(files)} files: {len(faults)}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
