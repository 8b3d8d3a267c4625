#!/usr/bin/env bash
# Runs a fuzzer in a scratch folder, from the seeds beside this script and some that voxpipe writes.
#
#   Testing/Fuzz/run.sh build/bin/fuzz_nrrd -max_total_time=600 [FOLDER OF FURTHER SEEDS ...]
#
# Further arguments go to libFuzzer. An input that fails is left in the current folder.
set -euo pipefail

fuzzer=$(realpath "$1")
shift
voxpipe=${fuzzer%/*}/voxpipe
target=${fuzzer##*fuzz_}
seeds=$(realpath "$(dirname "$0")")/Seeds/$target
arguments=("-artifact_prefix=$PWD/")
for argument in "$@"; do
    [[ $argument == -* ]] || argument=$(realpath "$argument")
    arguments+=("$argument")
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir corpus
[[ ! -d $seeds ]] || cp "$seeds"/* corpus

# Writes a seed for each ending, which may be followed by settings.
write_seeds() {
    local size=$1 type=$2 ending words
    shift 2
    for ending in "$@"; do
        read -ra words <<<"$ending"
        "$voxpipe" run --devices cpu constant "$size" value=99 spacing=2mm ! noise 9 ! \
            write "corpus/$RANDOM${words[0]}" type="$type" "${words[@]:1}"
    done
}

RANDOM=1
case $target in
nifti)
    write_seeds 4,3,2,2 i16 .nii .nii.gz .hdr
    write_seeds 40000,1 u8 .nii
    truncate --size='<700' corpus/*.nii
    ;;
nrrd) write_seeds 4,3,2,2 i16 .nrrd '.nrrd compression=deflate' ;;
meta) write_seeds 4,3,2,2 i16 .mha '.mha compression=deflate' ;;
png) write_seeds 9,7 u16 .png '.png compression=none' ;;
tiff) write_seeds 4,3,2,2 i16 .tif '.tif compression=deflate' .ome.tif ;;
pipeline)
    # Each filter with its example, and the names of all parameters as words to try.
    "$voxpipe" filters | grep -o '^[a-z][a-z_0-9]*' | while read -r filter; do
        example=$("$voxpipe" help "$filter" | sed -n 's/^For example: //p')
        echo "constant 3,3,3 name=kernel ! constant 8 name=b ! ${example:-$filter}" >"corpus/$filter"
    done
    "$voxpipe" filters --json | grep -o '"name": "[a-z_0-9]*", "kind"' | sort -u |
        sed -E 's/"name": "([^"]*)".*/" \1="/' >words
    printf '"%s"\n' px um @b >>words
    ;;
events)
    "$voxpipe" run --devices cpu constant 2,2,2 value=1 ! \
        simulate_events corpus/few decays=8 radius=4 length=20 >/dev/null
    ;;
description)
    write_seeds 4,3,2 u8 .ome.tif
    mv corpus/*.ome.tif other
    ;;
esac

case $target in
pipeline | expression | transform | angles)
    printf '"%s"\n' 1e308 1e-308 1e38 1e15 2147483648 inf nan >>words
    arguments+=(-dict=words)
    ;;
esac

# The data files that the seeds name.
for name in b c s1 s2 input.img; do printf '%24s' '' >"$name"; done
gzip --keep b c

"$fuzzer" -max_len=4096 -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 corpus "${arguments[@]}"
