# snakemake --profile profiles/generic
# For schedulers other than SLURM. Change the submit command to your own. As written it suits PBS Pro; others:
#   Grid Engine  qsub -terse -cwd -V -l h_vmem={resources.mem_mb}M -l h_rt=0:{resources.runtime}:0
#   LSF          bsub -M {resources.mem_mb}MB -W {resources.runtime}
# The two scripts beside this file know all three.
executor: cluster-generic
cluster-generic-submit-cmd: qsub -V -l select=1:ncpus=1:mem={resources.mem_mb}mb -l walltime=0:{resources.runtime}:0
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: cancel.sh

jobs: 100         # batches queued or running at once
local-cores: 1
retries: 2        # each with twice the memory and three times the time
latency-wait: 60  # for a shared file system to show a job's files
keep-going: true
