#!/bin/sh
# Usage: fetch-sigsum.sh DIR
# Unpacks Debian 13's sigsum-witness as DIR/sigsum-witness. It works on Debian 12 too, from the
# mirror that apt already uses, and leaves the system's sources, lists and packages as they are.
set -eu

mkdir -p "${1:?usage: fetch-sigsum.sh DIR}"
target=$(cd "$1" && pwd)
[ -x "$target/sigsum-witness" ] && exit 0

# shellcheck disable=SC2016  # apt expands these
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror; run 'apt-get update' first" >&2
    exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work" # apt downloads as its own user
cd "$work"
mkdir -p lists/partial cache/archives/partial sources.d
: >status
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/sources.d" \
        -o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status" \
        -o Dir::Cache="$work/cache" "$@"
}

private_apt update --error-on=any
mkdir download
[ "$(id -u)" -ne 0 ] || chown _apt download
(cd download && private_apt download sigsum-go)
dpkg -x download/sigsum-go_*.deb unpacked
install unpacked/usr/bin/sigsum-witness "$target/sigsum-witness"
