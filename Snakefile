# Run a study: `snakemake --cores all --config study=NAME`. docs/studies.md explains the options.

from snakemake.utils import min_version

from enumix.pipeline.run import Run

min_version("9.27")


configfile: f"{workflow.basedir}/config/config.yaml"


report: "workflow/report/study.rst"


RUN = Run(workflow)
WIRING = RUN.wiring


rule all:
    input:
        WIRING.targets,


include: "workflow/rules/batches.smk"
include: "workflow/rules/summaries.smk"


onstart:
    RUN.start()


onsuccess:
    RUN.succeed()


onerror:
    RUN.fail()
