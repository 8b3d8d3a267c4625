# shellcheck shell=bash
# Completion for bash. The command itself knows the words.

# Sets `words` to those before the cursor, unquoted. COMP_WORDS is also split at each equals sign.
_voxpipe_split() {
    local typed=${COMP_LINE:0:COMP_POINT} quote="" letter i
    typed=${typed//$'\\\n'/}
    words=("")
    for ((i = 0; i < ${#typed}; i++)); do
        letter=${typed:i:1}
        if [[ $letter == \\ && $quote != \' ]]; then
            i=$((i + 1))
            words[-1]+=${typed:i:1}
        elif [[ $letter == "$quote" ]]; then
            quote=""
        elif [[ -z $quote && $letter == [\'\"] ]]; then
            quote=$letter
        elif [[ -n $quote || $letter != [[:space:]] ]]; then
            words[-1]+=$letter
        elif [[ -n ${words[-1]} ]]; then
            words+=("")
        fi
    done
}

_voxpipe() {
    local words
    _voxpipe_split
    mapfile -t COMPREPLY < <("$1" __complete "${words[@]:1}" 2>/dev/null)
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
    # Bash replaces only $2, which starts after an equals sign.
    local settled=${words[-1]%"$2"}
    COMPREPLY=("${COMPREPLY[@]#"$settled"}")
}
complete -o default -F _voxpipe voxpipe
