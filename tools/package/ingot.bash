# Bash completion for ingot. The program knows its commands, options and their values, so this asks
# it, and leaves the names of files to the shell.

_ingot() {
    local program=${1/#\~\//$HOME/} typed=$2

    mapfile -t COMPREPLY < <("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$typed" 2>/dev/null)
    if [[ ${COMPREPLY[0]-} == '<file>' ]]; then
        COMPREPLY=()
        compopt -o default -o bashdefault
    fi
}

complete -F _ingot ingot
