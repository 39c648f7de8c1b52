# shellcheck shell=bash
# bash completion for pmu. Commands, options and names all come from the command itself, so they follow its
# version and any --cpu, --machine or --catalog on the line.
# shellcheck disable=SC2154 # _init_completion sets cur, prev, words and cword

# _pmu_offer PREFIX: offers the lines of standard input that continue the part of the word after PREFIX.
_pmu_offer() {
  local typed=${cur#"$1"} name
  while read -r name; do
    [[ ${name,,} != "${typed,,}"* ]] || COMPREPLY+=("$1$name")
  done
  __ltrim_colon_completions "$cur"
}

# _pmu_commands [COMMAND]
_pmu_commands() {
  "$pmu" "$@" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z0-9]*\)  .*/\1/p'
}

# _pmu_field COMMAND KEY: the values of one key in the command's JSON.
_pmu_field() {
  "$pmu" "$1" --json "${machine[@]}" 2>/dev/null | sed -n "s/.*\"$2\": \"\([^\"]*\)\".*/\1/p" | sort -u
}

# _pmu_names [--events | --metrics]: completes the last name of a list such as {cycles,cpu/inst_retired.any/}.
_pmu_names() {
  local typed=${cur##*[,\{/]}
  _pmu_offer "${cur%"$typed"}" < <("$pmu" list --format names "${machine[@]}" "$@" -- "$typed*" 2>/dev/null)
}

# Completes what follows `--` as a command line of its own. Here words count as readline splits them.
_pmu_workload() {
  local i=2
  while [[ ${COMP_WORDS[i]} != -- ]]; do ((i++)); done
  _command_offset $((i + 1))
}

_pmu() {
  local cur prev words cword split
  _init_completion -s -n : || return
  local pmu=${words[0]} command=("${words[1]}") machine=() i word
  __expand_tilde_by_ref pmu
  # Readline replaces only what follows an open quote.
  cur=${cur#[\'\"]}

  if ((cword == 1)) || [[ ${words[1]} == help ]]; then
    _pmu_offer '' < <(_pmu_commands; ((cword > 1)) || printf '%s\n' --help --version)
    return
  elif [[ ${words[1]} == mem ]] && ((cword == 2)); then
    _pmu_offer '' < <(_pmu_commands mem)
    return
  elif [[ ${words[1]} == mem ]]; then
    command+=("${words[2]}")
  fi

  for ((i = 2; i < cword; i++)); do
    word=${words[i]}
    case $word in
      --)
        _pmu_workload
        return
        ;;
      --cpu | --machine | --catalog) ((i + 1 == cword)) || word+="=${words[i + 1]}" ;;
    esac
    # To stat and mem record, --cpu gives CPU numbers, as it does to perf.
    [[ $word != --@(cpu|machine|catalog)=[!0-9]* ]] || machine+=("${word/=\~\//=$HOME/}")
  done

  # list has --events and --metrics too, with no argument.
  [[ ${words[1]}$prev != list--metrics ]] || prev=
  case $prev in
    -e | --event) _pmu_names --events ;;
    -M | --metrics) _pmu_names --metrics ;;
    --cpu | --only) _pmu_offer "${cur%"${cur##*,}"}" < <(_pmu_field cpus name) ;;
    --pmu | --topic) _pmu_offer '' < <(_pmu_field list "${prev#--}") ;;
    --machine | --symfs) _filedir -d ;;
    --catalog | --counts | --html | --output | -o) _filedir ;;
    *)
      if $split; then
        return
      elif [[ $cur == -* ]]; then
        _pmu_offer '' < <("$pmu" "${command[@]}" --help 2>/dev/null |
          grep -E '^ +-' | grep -oE -- ' --[a-z][a-z0-9-]*' | sort -u)
        return
      fi
      case ${command[*]} in
        encode) _pmu_names --events ;;
        metrics) _pmu_names --metrics ;;
        list | show) _pmu_names ;;
        stat | 'mem record') _filedir && _pmu_offer '' < <(compgen -c -- "$cur") ;;
        compile | snapshot | mem*) _filedir ;;
      esac
      ;;
  esac
}

complete -F _pmu pmu
