# Sourced by the other scripts. `prepare NAME PIP_ARGUMENTS...` makes .venv if need be, and installs
# into it unless that has been done since the dependencies or the kernel's source last changed.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

find_python() {
    local candidate
    for candidate in ${PYTHON:-python3 python3.11 python3.12 python3.13 python3.14}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "Crawlwise needs Python 3.11 or later. Set PYTHON to one." >&2
    return 2
}

prepare() {
    local stamp=$venv/installed-$1 state python
    shift
    state=$(cd "$root" && cat pyproject.toml requirements-dev.txt src/crawlwise/robots/kernel/* - <<<"$root" | cksum)
    [[ $(cat "$stamp" 2>/dev/null) == "$state" ]] && return
    echo "Installing into $venv (once) ..." >&2
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -m venv "$venv"
    fi
    (cd "$root" && CRAWLWISE_PURE= "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@") >&2
    echo "$state" >"$stamp"
}
