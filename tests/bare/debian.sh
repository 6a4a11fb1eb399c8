#!/usr/bin/env bash
# Runs the tests beside this file in Debian's own QGIS, which it keeps in a debootstrap folder.
# Usage, as root: debian.sh FOLDER RELEASE [pytest args]
set -euo pipefail

if [ "$(id -u)" != 0 ] || ! command -v debootstrap >/dev/null; then
    echo "This needs debootstrap, and root: sudo ./run debian" >&2
    exit 2
fi
# In a mount namespace of its own, nothing stays mounted in the folder, however this ends.
[ -n "${IN_NAMESPACE:-}" ] || IN_NAMESPACE=1 exec unshare --mount "$0" "$@"

folder=$1 release=$2
shift 2
checkout=$(cd "$(dirname "$0")/../.." && pwd -P)

inside() {
    env --unset=PYTHONPATH --unset=TMPDIR HOME=/root LC_ALL=C.UTF-8 \
        PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive chroot "$folder" "$@"
}
packages() { inside apt-get --quiet=2 --no-install-recommends "$@" >/dev/null; }
run_tests() {
    inside env --chdir=/plugins/urbimetry QT_QPA_PLATFORM=offscreen \
        PYTHONPATH=/plugins:/usr/share/qgis/python/plugins \
        python3 -P -m pytest -p no:cacheprovider --quiet tests/bare --confcutdir=tests/bare "$@"
}

if [ ! -e "$folder/complete" ]; then
    echo "Building Debian $release in $folder (once, a few minutes)" >&2
    mkdir -p "$folder"
    debootstrap --variant=minbase "$release" "$folder" "" sid >/dev/null
fi
mount --types proc proc "$folder/proc"
mount --rbind /dev "$folder/dev"
cp --dereference /etc/resolv.conf /etc/hosts "$folder/etc"
if [ ! -e "$folder/complete" ]; then
    packages install qgis python3-qgis python3-pytest ca-certificates git
    touch "$folder/complete"
fi
# This computer's certificates, for a network with an authority of its own.
[ ! -e /etc/ssl/certs/ca-certificates.crt ] || cp /etc/ssl/certs/ca-certificates.crt "$folder/etc/ssl/certs"
mkdir -p "$folder/plugins/urbimetry"
mount --bind --read-only "$checkout" "$folder/plugins/urbimetry"

# Debian's QGIS comes without pip. First the advice for that, then what follows from taking it.
packages purge python3-pip
run_tests -k without_pip
packages install python3-pip
run_tests -k "not without_pip" "$@"
