"""What a cluster's failures look like, against stand-ins for its commands."""

import os
import subprocess

import pytest

from enumix.pipeline.launch import WORKFLOW

GENERIC = WORKFLOW / "profiles/generic"
LSF_ID = "Job <17> is submitted to queue <normal>."


def stand_ins(folder, **scripts):
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/bash\n{script}\n")
        (folder / name).chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


@pytest.mark.parametrize(
    ("scripts", "job", "status", "cause"),
    [
        ({"qstat": "echo '    job_state = Q'"}, "17.head", "running", ""),
        ({"qstat": "[ $1 = -x ] && echo -e ' job_state = F\\n Exit_status = 0'"}, "17.head", "success", ""),
        ({"qstat": "[ $1 = -x ] && echo -e ' job_state = F\\n Exit_status = -29'"}, "17.head", "failed", "status -29"),
        ({"qstat": "echo 'qstat: Unknown Job Id 17.head' >&2; exit 153"}, "17.head", "success", ""),
        ({"qstat": "echo 'cannot connect to server' >&2; exit 1"}, "17.head", "running", ""),
        ({"qstat": "echo 'job_number: 17'", "qacct": ""}, "17", "running", ""),
        ({"qstat": "echo jobs do not exist", "qacct": "echo -e 'failed 0\\nexit_status 0'"}, "17", "success", ""),
        (
            {"qstat": "echo jobs do not exist", "qacct": "echo -e 'failed 37 : h_rt\\nexit_status 137'"},
            "17",
            "failed",
            "h_rt",
        ),
        ({"bjobs": '[ "${@: -1}" = 17 ] && echo "EXIT TERM_MEMLIMIT"'}, LSF_ID, "failed", "TERM_MEMLIMIT"),
        ({"bjobs": "echo 'PEND -'"}, LSF_ID, "running", ""),
    ],
)
def test_the_generic_profile_tells_how_a_job_ended(tmp_path, scripts, job, status, cause):
    environment = {"PATH": stand_ins(tmp_path, **scripts)}
    answer = subprocess.run([GENERIC / "status.sh", job], env=environment, capture_output=True, text=True, check=True)
    assert answer.stdout == f"{status}\n"
    assert cause in answer.stderr


@pytest.mark.parametrize(("job", "command"), [(LSF_ID, "bkill 17 17\n"), ("17.head", "qdel 17.head 17.head\n")])
def test_the_generic_profile_cancels_by_number(tmp_path, job, command):
    environment = {"PATH": stand_ins(tmp_path, bkill='echo bkill "$@"', qdel='echo qdel "$@"')}
    assert subprocess.check_output([GENERIC / "cancel.sh", job, job], env=environment, text=True) == command


@pytest.mark.parametrize(
    ("sbatch", "state", "cause"),
    [
        ("echo 'sbatch: error: invalid partition specified' >&2; exit 1", "", "invalid partition specified"),
        ("echo $$ | tee -a submitted.txt", "TIMEOUT", "SLURM status is: 'TIMEOUT'. Lower `batch_size`"),
    ],
    ids=["refused", "timeout"],
)
@pytest.mark.deployment
def test_slurms_cause_is_shown_once(fresh, sbatch, state, cause):
    squeue = f"[ -e submitted.txt ] && sed 's/$/|{state}/' submitted.txt; exit 0"
    others = dict.fromkeys(("scancel", "sacct", "sacctmgr"), "") | {"scontrol": "echo 'MinJobAge = 300 sec'"}
    fresh.environment["PATH"] = stand_ins(fresh.folder, sbatch=sbatch, squeue=squeue, sinfo="echo main*", **others)
    flags = ("--slurm-init-seconds-before-status-checks", "1", "--retries", "0", "--latency-wait", "0")
    output = fresh.run("--profile", WORKFLOW / "profiles/slurm", *flags, status=1, batch_size=3)
    assert output.count(cause) == 1
    assert "Traceback" not in output
