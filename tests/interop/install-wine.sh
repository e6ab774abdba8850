#!/bin/sh
# Usage: install-wine.sh TOOLS PYTHON
# Installs Wine, and a Windows Python with our dependencies. Needs micromamba.
# It never starts Wine, which can hang: test_wine.py does, under a time limit.
set -eu
windows=$1/windows
python=$2
mkdir -p "$windows"

if [ "$(uname -sm)" != "Linux x86_64" ] || ! grep -qsx ID=debian /etc/os-release; then
    echo "Wine is not installed, and its tests will skip: they need Debian on x86-64." >&2
    exit 0
fi

missing=
for package in binutils wine wine64; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
if [ -n "$missing" ]; then
    [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi

# Later Pythons ask Windows for its version in a way that crashes Wine 8.
if [ ! -f "$windows/python/python.exe" ]; then
    command -v micromamba >/dev/null || { echo "Install micromamba: the Windows Python comes from conda-forge." >&2; exit 1; }
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --platform win-64 \
        --prefix "$windows/python" --channel conda-forge python=3.11
fi
# Windows would not tell this from Lib, and it holds nothing that runs there.
rm -rf "$windows/python/lib"

# Rust programs take their random numbers from this library, which Wine 8 lacks.
printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$windows/shim.def"
ld -m i386pep --shared --entry 0 -o "$windows/python/bcryptprimitives.dll" "$windows/shim.def"

# pip judges markers by the system that it runs on, so it would leave out colorama.
"$python" -c 'import sys, tomllib
project = tomllib.load(sys.stdin.buffer)["project"]
print(*project["dependencies"], *project["optional-dependencies"]["s3"], sep="\n")' \
    <"$(dirname "$0")/../../pyproject.toml" >"$windows/requirements.txt"
site=$windows/python/Lib/site-packages
rm -rf "$site"
"$python" -m pip --quiet --disable-pip-version-check install --target "$site" --no-compile \
    --platform win_amd64 --python-version 3.11 --only-binary :all: \
    --requirement "$windows/requirements.txt" colorama hypothesis markdown-it-py pip pytest
