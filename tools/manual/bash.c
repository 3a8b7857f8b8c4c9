#include "manual.h"

static const char describe_opening[] =
    "# bash completion for xgraph, written by its build.\n"
    "\n"
    "# Given a command and an option: the command's flags, and what the option takes.\n"
    "_xgraph_describe() {\n"
    "  kind='' choices=''\n"
    "  case $1 in\n";

static const char engine[] =
    "_xgraph() {\n"
    "  local cur=${COMP_WORDS[COMP_CWORD]} command='' option='' operand='' ended=''\n"
    "  local flags kind choices word i\n"
    "  for ((i = 1; i < COMP_CWORD; i++)); do\n"
    "    word=${COMP_WORDS[i]}\n"
    "    if [[ $word == = ]]; then\n"
    "      option=${COMP_WORDS[i - 1]} # bash splits --name=value in three\n"
    "    elif [[ $option ]]; then\n"
    "      option=''\n"
    "    elif [[ $word == -- ]]; then\n"
    "      ended=1\n"
    "    elif [[ $word == -?* && ! $ended ]]; then\n"
    "      _xgraph_describe \"${command:-graph}\" \"$word\"\n"
    "      option=${kind:+$word}\n"
    "    elif [[ ! $command$operand$ended && \" $_xgraph_commands \" == *\" $word \"* ]]; then\n"
    "      command=$word\n"
    "    else\n"
    "      operand=1\n"
    "    fi\n"
    "  done\n"
    "  [[ $cur == = ]] && cur=''\n"
    "\n"
    "  _xgraph_describe \"${command:-graph}\" \"$option\"\n"
    "  local wanted=(-f)\n"
    "  if [[ $kind == choice ]]; then\n"
    "    wanted=(-W \"$choices\")\n"
    "  elif [[ $kind == other ]]; then\n"
    "    wanted=(-W '')\n"
    "  elif [[ $option ]]; then\n"
    "    :\n"
    "  elif [[ $command == record && $operand ]]; then\n"
    "    : # the program's own arguments\n"
    "  elif [[ $cur == -* && ! $ended ]]; then\n"
    "    wanted=(-W \"$flags\")\n"
    "  elif [[ $command == record && $cur && $cur != */* ]]; then\n"
    "    wanted+=(-c)\n"
    "  elif [[ ! $command$operand$ended ]]; then\n"
    "    wanted+=(-W \"$_xgraph_commands\")\n"
    "  fi\n"
    "  mapfile -t COMPREPLY < <(compgen \"${wanted[@]}\" -- \"$cur\")\n"
    "}\n"
    "\n"
    "complete -o filenames -F _xgraph xgraph\n";

static void write_value(const cli_command *command, const cli_option *option, FILE *out) {
  manual_flags flags = manual_flags_of(option);
  char *choices = manual_choices(command, option);
  fprintf(out, "    %s%s%s) ", flags.letter, *flags.letter ? " | " : "", flags.word);
  if (choices)
    fprintf(out, "kind=choice choices='%s' ;;\n", choices);
  else
    fprintf(out, "kind=%s ;;\n", manual_takes_file(option) ? "'file'" : "other");
  g_free(choices);
}

static void write_command(const cli_command_row *row, FILE *out) {
  char *pattern = manual_name_pattern(row->command);
  fprintf(out, "  %s)\n    flags='", pattern);
  g_free(pattern);
  FOR_EACH_OPTION(option, row->bit) {
    fprintf(out, " %s", manual_flags_of(option).word);
  }
  fputs("'\n    case $2 in\n", out);
  FOR_EACH_OPTION(option, row->bit) {
    if (option->value)
      write_value(row->command, option, out);
  }
  fputs("    esac\n    ;;\n", out);
}

xg_error *manual_write_bash(void *context, FILE *out) {
  (void)context;
  fputs(describe_opening, out);
  FOR_EACH_COMMAND(row) {
    write_command(row, out);
  }
  fputs("  esac\n}\n\n_xgraph_commands='", out);
  FOR_EACH_COMMAND(row) {
    fprintf(out, "%s%s", row == cli_commands ? "" : " ", row->command->names);
  }
  fprintf(out, "'\n\n%s", engine);
  return NULL;
}
