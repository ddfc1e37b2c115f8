# snakemake --profile profiles/slurm
# Set your account and partition here, or with --default-resources. Without them, SLURM's defaults apply.
executor: slurm
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

jobs: 100         # batches queued or running at once
local-cores: 1
retries: 2        # each with twice the memory and three times the time
latency-wait: 60  # for a shared file system to show a job's files
keep-going: true

# squeue works on every cluster, and sacct only on those that keep accounts.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
