# Sourced by each script here: strict mode, the repository's root as the working folder, and helpers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD

# Packages that have a manifest of their own, outside the workspace.
outside_workspace=(ecs/benches/peers ecs/benches/rollback fuzz .ci/wasm-probe)

# Prints a command, then runs it.
show() {
    echo "+ $*" >&2
    "$@"
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Puts the oldest supported Rust, with its WebAssembly and aarch64 targets, first on PATH. It is installed from
# conda-forge, unless ECS_MINIMUM_RUST names a folder that already holds it, as bin/cargo and bin/rustc.
use_minimum_rust() {
    local version prefix
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml).0
    prefix=${ECS_MINIMUM_RUST:-${XDG_CACHE_HOME:-$HOME/.cache}/ecs/rust-$version}
    if [[ -z ${ECS_MINIMUM_RUST:-} && ! (-e $prefix/.complete && -d $prefix/lib/rustlib/aarch64-unknown-linux-gnu) ]]; then
        command -v micromamba >/dev/null ||
            fail "install micromamba, or set ECS_MINIMUM_RUST to a toolchain of Rust $version"
        rm -rf "$prefix"
        show micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
            "rust=$version" "rust-std-wasm32-unknown-unknown=$version" "rust-std-aarch64-unknown-linux-gnu=$version"
        touch "$prefix/.complete"
    fi
    export PATH=$prefix/bin:$PATH CARGO_TARGET_DIR=$root/target/minimum-rust
    [[ $(rustc --version) == "rustc $version "* ]] || fail "$prefix does not hold Rust $version"
}

# Installs Debian packages if the command that they provide is missing: need COMMAND PACKAGE...
need() {
    command -v "$1" >/dev/null && return
    # Two checks may run at once, and apt refuses a second caller.
    show flock .ci/common.sh sh -c 'apt-get update -qq && apt-get install -qq --yes "$@"' sh "${@:2}"
}
