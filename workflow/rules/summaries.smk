# Three rules summarise the batches. They take seconds, so on a cluster they do not queue.

from enumix.report.study.captions import CAPTIONS


rule aggregate:
    input:
        WIRING.results,
    output:
        tables=WIRING.tables,
        stamp=WIRING.stamp("aggregate"),
    log:
        WIRING.log("aggregate", batch=False),
    localrule: True
    conda:
        WIRING.summary_environment("tables")
    params:
        job=WIRING.job,
        folder=subpath(output.stamp, ancestor=2),
        settings=WIRING.summary_settings,
    shell:
        "{params.job} aggregate {log:q} {params.folder:q} {output.stamp:q} <<< {params.settings:q}"


rule figures:
    input:
        rules.aggregate.output,
    output:
        figures=report(
            directory(f"{WIRING.folder}/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        stamp=WIRING.stamp("figures"),
    log:
        WIRING.log("figures", batch=False),
    localrule: True
    conda:
        WIRING.summary_environment("report")
    threads: 16  # at most: a figure each
    params:
        job=WIRING.job,
        folder=subpath(output.stamp, ancestor=2),
        captions=CAPTIONS,
    shell:
        "{params.job} figures {log:q} {params.folder:q} {output.stamp:q} <<< {threads}"


rule report:
    input:
        rules.aggregate.output,
        rules.figures.output,
    output:
        page=report(
            f"{WIRING.folder}/report.html",
            caption="../report/page.rst",
            category="Report",
        ),
        headline=f"{WIRING.folder}/headline.txt",
        stamp=WIRING.stamp("report"),
    log:
        WIRING.log("report", batch=False),
    localrule: True
    conda:
        WIRING.summary_environment("report")
    params:
        job=WIRING.job,
        folder=subpath(output.stamp, ancestor=2),
    shell:
        "{params.job} report {log:q} {params.folder:q} {output.stamp:q} <<< null"
