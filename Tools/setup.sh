# shellcheck shell=bash
# What demo, test, lint, port and CI share: installing what is missing, building and testing.
# Sourcing it moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
folder=build
launcher=()
# shellcheck disable=SC2034
test_options=(-DVOXPIPE_TESTS=ON -DVOXPIPE_SANITIZED_SHARE=ON ${CI:+-DVOXPIPE_WERROR=ON})

say() {
    echo "${0##*/}: $*" >&2
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        say "there is no sudo, so run this as root: $*"
        return 1
    fi
}

is_installed() {
    dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

# Installs the Debian packages that are missing. PACKAGE=PROGRAM is not missing if the program is
# on the PATH, wherever it came from.
install_packages() {
    local wanted missing=()
    for wanted in "$@"; do
        if [[ $wanted == *=* ]] && command -v "${wanted#*=}" >/dev/null; then continue; fi
        is_installed "${wanted%=*}" || missing+=("${wanted%=*}")
    done
    ((${#missing[@]} > 0)) || return 0
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian or Ubuntu; assuming that it has its own of: ${missing[*]}"
        return 0
    fi
    say "installing ${missing[*]}"
    # One dead repository fails the update, although the packages may well be in another.
    [[ -n ${VOXPIPE_APT_UPDATED:-} ]] || as_root apt-get update -qq || true
    export VOXPIPE_APT_UPDATED=1
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Further packages may be given.
# shellcheck disable=SC2120
install_build_packages() {
    install_packages gcc=cc libc6-dev make=make cmake=cmake pkg-config=pkg-config \
        ocl-icd-opencl-dev pocl-opencl-icd libtiff-dev libpng-dev zlib1g-dev libdeflate-dev \
        libisal-dev libgdcm-dev libvkfft-dev gemmi-dev g++=c++ check ninja-build=ninja "$@"
}

# shellcheck disable=SC2034
checker_packages=(clang=clang libclang-rt-dev abigail-tools=abidiff oclgrind=oclgrind
    dpkg-dev=dpkg-shlibdeps file=file groff-base=groff libopenmpi-dev=mpicc openmpi-bin=mpirun
    git=git zsh=zsh)

# Makes .venv if need be, and installs a requirements file into it unless that has been done.
install_python_packages() {
    local stamp=.venv/installed-${1//\//-}
    if ! .venv/bin/python -c 'import pip' 2>/dev/null; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv || return
        python3 -m venv --clear .venv || return
    fi
    cmp -s "$1" "$stamp" && return
    say "installing $1 into .venv"
    install_packages ca-certificates || return
    .venv/bin/python -m pip install --quiet --disable-pip-version-check -r "$1" && cp "$1" "$stamp"
}

configure() {
    local generator=${CMAKE_GENERATOR:-}
    if [[ -z $generator ]] && command -v ninja >/dev/null; then generator=Ninja; fi
    # Unlike -G, the variable lets a folder that has been configured keep its generator.
    env ${generator:+CMAKE_GENERATOR="$generator"} cmake -S . -B "$folder" --log-level=WARNING "$@"
}

build() {
    cmake --build "$folder" --parallel "$jobs" --target "$1"
}

# Runs CTest through the launcher, with any further options.
run_suites() {
    local status=0 log=$folder/Testing/Temporary/LastTest.log
    rm -f "$log"
    # One more than the cores, as suites often wait for another thread or process.
    "${launcher[@]}" ctest --test-dir "$folder" --parallel "$((jobs + 1))" --output-on-failure \
        --no-tests=error "$@" || status=$?
    # CTest names the suites that were skipped, but only its log has the reasons.
    grep --no-messages -E '^(SKIPPED|NOT TESTED)' "$log" | sort -u || true
    return "$status"
}
