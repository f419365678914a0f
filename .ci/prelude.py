"""Fails unless `ecs::prelude` exports exactly the names in prelude.txt.

A new name would break a program that glob-imports the prelude beside an item of that name. The names
come from rustdoc's JSON, which describes the crate after macros and `cfg` have been applied. The check
runs with no features, with each alone, and with all.
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MACROS = {"macro", "proc_macro", "proc_attribute", "proc_derive"}
VALUES = {"function", "constant", "static"}


def describe_crate(flags: list[str]) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        # JSON output is unstable. Only rustdoc gets the variable that allows it: if build scripts
        # saw it, Cargo would rebuild their crates.
        rustdoc = Path(scratch) / "rustdoc"
        rustdoc.write_text('#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n')
        rustdoc.chmod(0o755)
        result = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "doc/ecs.json"
        result.unlink(missing_ok=True)
        command = ["cargo", "rustdoc", "--quiet", "-p", "ecs", "--lib", *flags, "--", "--cap-lints=allow"]
        command += ["-Zunstable-options", "--output-format=json"]
        command += ["--document-hidden-items", "--document-private-items"]
        if subprocess.run(command, cwd=ROOT, env=os.environ | {"RUSTDOC": str(rustdoc)}).returncode != 0:
            sys.exit(f"error: rustdoc failed with {' '.join(flags)}")
        return json.loads(result.read_text())


def namespace(crate: dict, item_id: int | None) -> str:
    key = str(item_id)
    if key in crate["index"]:
        [kind] = crate["index"][key]["inner"]
    else:
        kind = crate["paths"].get(key, {}).get("kind")
    return "macro" if kind in MACROS else "value" if kind in VALUES else "type"


def exports(crate: dict, item_id: int, visited: set[int]) -> Iterator[tuple[str, str, int | None]]:
    """Yields the namespace, name and id of all that a glob import of a module or an enum brings in."""
    if item_id in visited:
        return
    visited.add(item_id)
    inner = crate["index"][str(item_id)]["inner"]
    for child_id in inner["enum"]["variants"] if "enum" in inner else inner["module"]["items"]:
        child = crate["index"][str(child_id)]
        if child["visibility"] != "public" and "enum" not in inner:
            continue
        use = child["inner"].get("use")
        if use is None:
            yield namespace(crate, child_id), child["name"], child_id
        elif not use["is_glob"]:
            yield namespace(crate, use["id"]), use["name"], use["id"]
        elif str(use["id"]) in crate["index"]:
            yield from exports(crate, use["id"], visited)
        else:
            # Another crate could add names at any time, so this is never allowed.
            yield "glob", f"{use['source']}::*", None


def prelude(flags: list[str]) -> set[str]:
    crate = describe_crate(flags)
    [module] = {item for _, name, item in exports(crate, crate["root"], set()) if name == "prelude"}
    return {f"{space} {name}" for space, name, _ in exports(crate, module, set())}


def main() -> None:
    lines = (ROOT / ".ci/prelude.txt").read_text().splitlines()
    released = {line for line in lines if line and not line.startswith("#")}
    features = tomllib.loads((ROOT / "ecs/Cargo.toml").read_text())["features"]
    alone = [["--no-default-features", f"--features={name}"] for name in features if name != "default"]
    for flags in [["--all-features"], ["--no-default-features"], *alone]:
        names = prelude(flags)
        changes = [f"  gained {name}" for name in sorted(names - released)]
        changes += [f"  lost {name}" for name in sorted(released - names)]
        if changes:
            heading = f"error: with {' '.join(flags)}, `ecs::prelude` is not as it was released:"
            sys.exit("\n".join([heading, *changes]))


if __name__ == "__main__":
    main()
