# git's own completion calls _git_mem for `git mem`; `complete` covers `git-mem`.
_git_mem() {
  local first=1 word current=${COMP_WORDS[COMP_CWORD]}
  while ((first < COMP_CWORD)); do
    case ${COMP_WORDS[first - 1]} in mem | *git-mem) break ;; esac
    ((first++))
  done
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word == -* && $current != -* ]] && continue
    [[ -n $word && $word == "$current"* ]] && COMPREPLY+=("$word")
  done < <(git mem completion --after "${COMP_WORDS[@]:first:COMP_CWORD-first}" 2>/dev/null)
}
complete -o default -F _git_mem git-mem
