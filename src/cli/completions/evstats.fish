set -l report 'not __fish_seen_subcommand_from compare instrument'
set -l compare '__fish_seen_subcommand_from compare'
set -l instrument '__fish_seen_subcommand_from instrument'
set -l recording '__fish_seen_subcommand_from run compare'
set -l either "not $instrument"

complete -c evstats -n __fish_use_subcommand -a run -d 'Record a program, then report'
complete -c evstats -n __fish_use_subcommand -a compare -d 'Find regressions between two sets of runs'
complete -c evstats -n __fish_use_subcommand -a instrument -d 'Write the helpers for exact figures'
complete -c evstats -l help -d 'Show the options'

complete -c evstats -n $either -l json -d 'Short for -f json'
complete -c evstats -n $either -s o -l output -r -d 'Write to a file'
complete -c evstats -n $either -l window -x -d 'Keep only these windows'
complete -c evstats -n $either -l thread -x -d 'Keep only these thread labels or ids'
complete -c evstats -n $either -l from -x -d 'Keep only samples that start at this time or later'
complete -c evstats -n $either -l to -x -d 'Keep only samples that start before this time'
complete -c evstats -n $either -l start -x -d 'Prefix of markers that start a window'
complete -c evstats -n $either -l end -x -d 'Prefix of markers that end a window'
complete -c evstats -n $either -l allow-partial -d 'Do not exit with 3 for a cut or damaged log'

complete -c evstats -n $report -s f -l format -xa 'text json samples benchmark html trace folded' -d 'Output format'
complete -c evstats -n $report -s d -l detailed -d 'A table per window and metric, in exact integers'
complete -c evstats -n $report -s n -l max-lines -x -d 'Thread rows per table'
complete -c evstats -n $report -l by -xa 'thread label' -d 'What a row stands for'
complete -c evstats -n $report -l concurrent -d 'Add what other threads used while each window was open'
complete -c evstats -n __fish_use_subcommand -l version -d 'Show the version'

complete -c evstats -n $recording -l while -x -d 'Run this shell command, then end the program'
complete -c evstats -n $recording -l keep -r -d 'Keep the log or logs there'

complete -c evstats -n $compare -l run -d 'Record two commands in turns'
complete -c evstats -n $compare -l max-runs -x -d 'Make at most so many runs a side'
complete -c evstats -n $compare -s f -l format -xa 'text markdown json' -d 'Output format'
complete -c evstats -n $compare -l metric -xa 'cpu wall alloc instructions cpu.p99 wall.p99' -d 'Gate on this only'
complete -c evstats -n $compare -l threshold -x -d 'Allow this much growth'
complete -c evstats -n $compare -l fail-on-missing -d 'Fail if a window of the base is not in the head'

complete -c evstats -n $instrument -l ghc-options -d 'Print the linker flags that the probe needs'
