#!/bin/sh
# Usage: install-wine.sh TOOLS PYTHON
# Installs Wine, and a Windows Python with our dependencies. Needs Debian on x86-64, and micromamba.
set -eu
windows=$1/windows
python=$2
mkdir -p "$windows"

if ! command -v wine >/dev/null || ! command -v ld >/dev/null; then
    [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        binutils wine wine64 >/dev/null
fi
# Later Pythons ask Windows for its version in a way that crashes Wine 8.
if [ ! -f "$windows/python/python.exe" ]; then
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

# Without its .NET and browser engines, which Wine would offer to download.
WINEPREFIX=$windows/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' \
    wine winecfg -v win10 </dev/null >"$windows/prefix.log" 2>&1
