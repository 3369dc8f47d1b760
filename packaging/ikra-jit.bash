# shellcheck shell=bash
# Completion for ikra-jit. Commands and options come from its own help.

_ikra_jit() {
  local current=${COMP_WORDS[COMP_CWORD]} words
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --device) words="auto cpu cuda" ;;
    --math) words="standard strict fast" ;;
    --accumulate) words="f64 f32" ;;
    --emit) words="ptx llvm llvm-opt ir plan graph" ;;
    --arch) words="sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120" ;;
    *)
      if [ "$COMP_CWORD" = 1 ]; then
        words="$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p') --help --version"
      elif [[ $current == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _ikra_jit ikra-jit
