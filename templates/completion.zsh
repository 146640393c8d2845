#compdef git-mem
#description memory for coding agents
local -a candidates
candidates=(${(f)"$(git mem completion --after "${(@)words[2,CURRENT-1]}" 2>/dev/null)"})
[[ $PREFIX == -* ]] || candidates=(${candidates:#-*})
compadd -a candidates || _files
