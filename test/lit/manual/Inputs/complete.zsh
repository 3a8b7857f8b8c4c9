# Usage: complete.zsh FOLDER LINE...   Types each line and a tab into zsh, and prints what it became.
zmodload zsh/zpty
zpty shell TERM=dumb zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'show() { print -r -- $'"'\\n'"'"<""$BUFFER"">"; BUFFER=; }; zle -N show'
zpty -w shell "bindkey -e; bindkey '^B' show; print REA''DY"
zpty -r shell text '*READY*'
for line in "${@:2}"; do
  zpty -w -n shell "$line"$'\t\x02'
  zpty -r shell text '*<xgraph*>*'
  print -r -- "<xgraph${${text##*<xgraph}%%>*}>"
done
zpty -d shell
