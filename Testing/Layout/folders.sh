#!/usr/bin/env bash
# Fails if a folder uses one that it may not, by an #include or by a symbol. It runs in the top of
# the sources, and is given the library's object files.
set -euo pipefail

# Reads lines of "FILE FOLDER WHAT", and prints those that are not allowed.
judge() {
    awk 'BEGIN {
            may["Core"] = "Core"
            may["GPU"] = "Core GPU OpenCL"
            may["Filters"] = "Core GPU OpenCL Filters"
            may["IO"] = "Core IO formats"
            may["include"] = "OpenCL"
            may["Tools"] = may["Examples"] = "OpenCL"
        }
        { split($1, path, "/") }
        index(" " may[path[1]] " ", " " $2 " ") == 0 { print $1 " may not use " $2 ": " $3 }'
}

# Reads the output of grep. A path with ".." is judged by the folder that it leads to.
includes() {
    sed -E 's/^([^:]*):[^"<]*["<]([^">]*).*/\1 \2/' | awk '
        { path = $2; sub(/^([.][.]\/)+/, "", path); split(path, names, "/") }
        path ~ /^(Core|GPU|Filters|IO|Testing)\// { print $1, names[1], $2 }
        path ~ /^(CL\/|voxpipe\/opencl[.]h|vkFFT)/ { print $1, "OpenCL", $2 }
        path ~ /^(tiff|png|zlib|libdeflate|isa-l|gdcm)[^\/]*(\/[a-z_]*)?[.]h$/ { print $1, "formats", $2 }'
}

# Reads the output of `nm -AP`. Generated code and registry.c belong to no folder.
symbols() {
    sed -nE 's#^.*[.]dir/[./]*((Core|GPU|Filters|IO)/[^:]*): ([^ ]+) ([A-Z]).*#\1 \2 \3 \4#p' | awk '
        $4 == "U" { used[$1 " " $3] }
        $4 != "U" && $4 != "W" && $4 != "V" { home[$3] = $2 }
        END {
            for (use in used) {
                split(use, part, " ")
                if (part[2] in home) print part[1], home[part[2]], part[2]
            }
        }'
}

caught=$({
    includes <<'END'
Core/a.c:#include "GPU/gpu.h"
Core/a.c:#include <CL/cl.h>
Filters/Edge/a.c:#  include "../../IO/format.h"
Filters/Edge/a.c:#include <tiffio.h>
Tools/a.c:#include "Core/text.h"
IO/a.c:#include "Core/text.h"
END
    printf '%s\n' 'x.dir/IO/a.c.o: vp_gaussian U' 'x.dir/Filters/b.c.o: vp_gaussian T 0 1' | symbols
} | judge | wc -l)
if ((caught != 6)); then
    echo "the check finds $caught of its 6 planted faults"
    exit 1
fi

by_include=$(grep -rE '^ *# *include' --include='*.[ch]' --include='*.[ch]pp' \
    Core GPU Filters IO include Tools Examples | includes)
by_symbol=$(nm -APg "$@" | symbols)
if [[ -z $by_include || -z $by_symbol ]]; then
    echo "the check finds no includes, or no symbols"
    exit 1
fi
! judge <<<"$by_include"$'\n'"$by_symbol" | grep .
