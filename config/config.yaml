# How to run. What to run is in a study file, and nothing here changes a number that a cell produces.
# Override any key on the command line: --config replicates=20 results=trial

study: paper       # a name in config/studies, or a file's path
results: results   # a study's results go in a folder of its name here
replicates: null   # in place of the study's own number
batch_size: null   # replicates per job; null chooses it from the size of a cell
keep: []           # intermediates to keep: any of data, draws, loglik
scratch: null      # a folder for temporary files, such as a cluster node's $TMPDIR
environment: null  # with --sdm conda: your own environment file, for plugins that need more packages
