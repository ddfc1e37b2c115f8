# Snakemake loads this beside any --profile.

# The greedy scheduler follows the rules' priorities, which finish a batch and free its files before the next begins.
scheduler: greedy

# A file's path holds a digest of all that determines it, so no other trigger has anything to add.
rerun-triggers: mtime

# Carry on after a crash. The workflow takes a lock of its own, which a dead run does not keep.
rerun-incomplete: true
nolock: true

quiet: host
