# Three rules summarise the batches. They take seconds, so on a cluster they do not queue.
# Each also leaves a stamp whose name holds a digest of what it summarised, so that a change shows as a missing file.

from enumix.pipeline.folder import TABLES
from enumix.report.study.captions import CAPTIONS


rule aggregate:
    input:
        cells=JOBS.results,
        redo=JOBS.redo_summary("aggregate"),
    output:
        tables=[f"{RESULTS}/{name}" for name in TABLES],
        provenance=f"{RESULTS}/provenance.json",
        stamp=JOBS.stamp("aggregate"),
    log:
        f"{RESULTS}/logs/aggregate.log",
    localrule: True
    conda:
        JOBS.summary_environment
    params:
        call=JOBS.call,
        settings=JOBS.summary_settings,
    shell:
        "{params.call} enumix.pipeline.tables:aggregate {log:q} {output.stamp:q} <<< {params.settings:q}"


# It writes to figures/, which is no output, since Snakemake would delete that folder with a user's own files in it.
# Its stamp is a folder with copies for the two reports.
rule figures:
    input:
        rules.aggregate.output,
        redo=JOBS.redo_summary("figures"),
    output:
        stamp=report(
            directory(JOBS.stamp("figures")),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        f"{RESULTS}/logs/figures.log",
    localrule: True
    conda:
        JOBS.summary_environment
    params:
        call=JOBS.call,
        captions=CAPTIONS,
    shell:
        "{params.call} enumix.pipeline.display:figures {log:q} {output.stamp:q} <<< null"


rule report:
    input:
        rules.aggregate.output,
        figures=rules.figures.output.stamp,
    output:
        page=report(
            f"{RESULTS}/report.html",
            caption="../report/page.rst",
            category="Report",
        ),
        word=f"{RESULTS}/tables.docx",
        latex=f"{RESULTS}/tables.tex",
        headline=f"{RESULTS}/headline.txt",
        stamp=JOBS.stamp("report"),
    log:
        f"{RESULTS}/logs/report.log",
    localrule: True
    conda:
        JOBS.summary_environment
    params:
        call=JOBS.call,
    shell:
        "{params.call} enumix.pipeline.display:report {log:q} {input.figures:q} {output.stamp:q} <<< null"
