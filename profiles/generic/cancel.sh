#!/usr/bin/env bash
# Cancel the jobs of PBS, Grid Engine or LSF whose submissions printed the arguments.

if [[ $1 == *"<"* ]]; then # LSF prints "Job <123> is submitted to ...".
  ids=("${@#*<}")
  exec bkill "${ids[@]%%>*}"
fi
exec qdel "$@"
