#!/usr/bin/env bash
# Tools/port runs this in a minimal Debian, in a folder that has the .deb and the README.
set -euo pipefail

install() {
    apt-get install -y -qq "$@" >>apt.log
}

# fails_with TEXT COMMAND...
fails_with() {
    if "${@:2}" 2>said || ! grep -F "$1" said; then
        echo "'${*:2}' should have failed with '$1', but said: $(<said)" >&2
        exit 1
    fi
}

grep '^voxpipe run' README.md >steps
{ head -c 128 /dev/zero && printf 'DICM\002\000 and then nothing of use'; } >damaged.dcm

echo "With only what it depends on: $(dpkg-deb --field ./*.deb Depends)"
apt-get update -qq
install --no-install-recommends ./*.deb
sh -e steps
mv edges.tif alone.tif
fails_with "install GDCM's libraries" voxpipe info damaged.dcm
OMPI_COMM_WORLD_SIZE=2 fails_with "install the MPI" voxpipe run phantom 8 ! statistics

echo "With what it recommends: $(dpkg-deb --field ./*.deb Recommends)"
apt-get purge -y -qq voxpipe >>apt.log
install ./*.deb
fails_with "damaged" voxpipe info damaged.dcm

echo "With what it suggests: $(dpkg-deb --field ./*.deb Suggests)"
install --no-install-recommends mpi-default-bin
sed 's/^/mpirun --allow-run-as-root --oversubscribe -n 2 /' steps >on_two_ranks
sh -e on_two_ranks
cmp edges.tif alone.tif
