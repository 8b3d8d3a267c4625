#compdef voxpipe
# Completion for zsh. The command itself knows the words.
local -a found
found=(${(f)"$($words[1] __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
if (($#found)); then
    compadd -Q -S '' -- ${(M)found:#*=}
    compadd -Q -- ${found:#*=}
else
    compset -P '*='
    _files
fi
