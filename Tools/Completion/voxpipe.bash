# shellcheck shell=bash
# Completion for bash. The command itself knows the words.
_voxpipe() {
    local typed=${COMP_LINE:0:COMP_POINT} words
    read -ra words <<<"$typed"
    [[ $typed != *[[:space:]] ]] || words+=("")
    mapfile -t COMPREPLY < <("$1" __complete "${words[@]:1}" 2>/dev/null)
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
    # Bash replaces only $2, which starts after an equals sign.
    local settled=${words[-1]%"$2"}
    COMPREPLY=("${COMPREPLY[@]#"$settled"}")
}
complete -o default -F _voxpipe voxpipe
