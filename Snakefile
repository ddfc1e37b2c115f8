# Run a study: `snakemake --cores all --config study=NAME`. docs/studies.md explains the options.

from snakemake.utils import min_version

from enumix.pipeline.run import StudyRun

min_version("9.27")


configfile: f"{workflow.current_basedir}/config/config.yaml"


report: "workflow/report/study.rst"


RUN = StudyRun(workflow, config)  # checks the study, and cuts its cells into batches
RESULTS = RUN.plan.folder  # the study's results folder
TEMPORARY = RUN.plan.temporary  # temporary/ in it, unless `scratch` is set
KEEP = RUN.plan.options.keep
JOBS = RUN.jobs  # each job's settings, environment and resources


rule all:
    input:
        JOBS.targets,


include: "workflow/rules/batches.smk"
include: "workflow/rules/summaries.smk"


onstart:
    RUN.start()


onsuccess:
    RUN.succeed()


onerror:
    RUN.fail()
