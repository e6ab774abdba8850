#!/bin/sh
# Installs the outside programs that `make interop` tests against. Needs Debian and micromamba.
set -eu
tools=$1
mkdir -p "$tools/bin"

missing=
for package in b3sum chromium default-jdk-headless firefox-esr gcc git git-lfs libc6-dev golang-go golang-golang-x-mod-dev openssh-client openssl poppler-utils texlive-latex-base; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
# The witness is fetched from the mirror in apt's lists, so they are needed even if nothing is missing.
if [ -n "$missing" ] || [ -z "$(apt-get indextargets)" ]; then
    [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi

if [ ! -x "$tools/minio/bin/minio" ]; then
    command -v micromamba >/dev/null || { echo "Install micromamba: MinIO comes from conda-forge." >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$tools/minio" --channel conda-forge minio-server
fi
ln -sf "$tools/minio/bin/minio" "$tools/bin/minio"

sh "$(dirname "$0")/fetch-sigsum.sh" "$tools/bin"
