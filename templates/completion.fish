function __git_mem_candidates
    set -l words (commandline -opc)
    set -l at (contains -i -- mem $words; or echo 1)
    set -e words[1..$at]
    git mem completion --after $words 2>/dev/null
end
complete -c git -n '__fish_seen_subcommand_from mem' -a '(__git_mem_candidates)'
complete -c git-mem -a '(__git_mem_candidates)'
