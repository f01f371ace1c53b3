# Bash completion for ptx2gfx. It asks the program, so it needs no list of its own.
_ptx2gfx() {
    local program=$1 word=$2 previous=$3 choices
    case $previous in
    --arch | --against) choices=$("$program" --targets) ;;
    --device) choices='auto gpu emulator interpreter' ;;
    --emit) choices='hsaco asm llvm ir' ;;
    --embed) choices='header object' ;;
    *)
        if ((COMP_CWORD == 1)); then
            choices=$("$program" --help | awk '/^  / { print $1 }')
        elif [[ $word == -* ]]; then
            choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z-]+')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _ptx2gfx ptx2gfx
