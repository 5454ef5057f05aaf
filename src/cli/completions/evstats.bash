# bash completion for evstats

_evstats() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local shared='--format --json --output --window --thread --from --to --start --end
        --rename --relabel --binary --allow-partial --help'
    local report="$shared --detailed --max-lines --by --functions --concurrent --every"
    local options="$report --follow --version"
    local formats='text json samples benchmark html trace folded'
    local words=''
    case ${COMP_WORDS[1]} in
    run) options="$report --profile --while --keep" ;;
    compare)
        options="$shared --metric --threshold --fail-on-missing --run --max-runs --while --keep
            --profile"
        formats='text markdown json'
        ;;
    instrument) options='--ghc-options --help' ;;
    esac

    case $previous in
    -f | --format) words=$formats ;;
    --by) words='thread label' ;;
    --metric) words='cpu wall alloc instructions cpu.p50 cpu.p99 wall.p50 wall.p99' ;;
    *)
        if [[ $current == -* ]]; then
            words=$options
        elif ((COMP_CWORD == 1)) && [[ -n $current ]] && ! compgen -f -- "$current" >/dev/null; then
            words='run compare instrument'
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _evstats evstats
