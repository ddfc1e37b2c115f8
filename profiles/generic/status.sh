#!/usr/bin/env bash
# Print running, success or failed for the job of PBS, Grid Engine or LSF whose submission printed $1.
# A job that the scheduler has forgotten counts as a success, since Snakemake goes on to look for its files.
# A scheduler that does not answer is asked again later.

id=${1#*<} # LSF prints "Job <123> is submitted to ...".
id=${id%%>*}

field() { sed -n "s/^ *$1[ =]*//Ip" <<<"$answer" | tail -n 1; }

failed() {
  echo "enumix: the scheduler's job $id failed: $*" >&2
  echo failed
}

if [ "$id" != "$1" ]; then
  answer=$(bjobs -noheader -o "stat exit_reason" "$id" 2>&1)
  case $answer in
  DONE* | *"not found"*) echo success ;;
  EXIT*) failed "$answer" ;;
  *) echo running ;;
  esac
elif ! command -v qstat >/dev/null; then
  echo "enumix: there is no qstat: set cluster-generic-status-cmd to your scheduler's status script" >&2
  exit 1
elif command -v qacct >/dev/null; then
  answer=$(qstat -j "$id" 2>&1)
  if [[ $answer == *"error reason"* ]]; then
    failed "$(field "error reason")"
  elif [[ $answer != *"do not exist"* ]]; then
    echo running
  elif answer=$(qacct -j "$id" 2>&1) && [[ $(field failed)$(field exit_status) == *[1-9]* ]]; then
    failed "$(field failed), exit status $(field exit_status)"
  else
    echo success
  fi
else
  answer=$(qstat -f "$id" 2>&1 || qstat -x -f "$id" 2>&1)
  case $(field job_state),$(field exit_status) in
  [FCX],0) echo success ;;
  [FCX],*) failed "exit status $(field exit_status). $(field comment)" ;;
  ,) [[ $answer == *"Unknown Job"* ]] && echo success || echo running ;;
  *) echo running ;;
  esac
fi
