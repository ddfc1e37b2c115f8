# Four rules take a batch, consecutive replicates of one condition and class count, from data to criteria.
# On a cluster they form one job, so that the batch's temporary files never leave its node.
# `series` is the class count and a digest of all that determines a cell, as in g2-5f0c2a9d41b7e386.
# `params.call` is workflow/scripts/job.py, which calls the function that follows it, in a warm worker if there is one.

BATCH = "{series}-{first}-{last}"


wildcard_constraints:
    series=r"g\d+-[0-9a-f]+",
    first=r"\d+",
    last=r"\d+",


rule simulate:
    input:
        JOBS.redo,
    output:
        data=temp(f"{TEMPORARY}/{BATCH}.data"),
        kept=f"{RESULTS}/data/{BATCH}.parquet" if "data" in KEEP else [],
    log:
        f"{RESULTS}/logs/simulate/{BATCH}.log",
    priority: JOBS.priority(0)
    group:
        "batch"
    conda:
        JOBS.data_environment
    resources:
        mem_mb=JOBS.memory,
        disk_mb=JOBS.disk,
        runtime=JOBS.minutes,
    params:
        call=JOBS.call,
        settings=JOBS.settings,
    shell:
        "{params.call} enumix.study.simulation:simulate {log:q} {output:q} <<< {params.settings:q}"


rule fit:
    input:
        rules.simulate.output.data,
    output:
        draws=temp(f"{TEMPORARY}/{BATCH}.draws"),
        kept=f"{RESULTS}/draws/{BATCH}.parquet" if "draws" in KEEP else [],
    log:
        f"{RESULTS}/logs/fit/{BATCH}.log",
    priority: JOBS.priority(1)
    group:
        "batch"
    conda:
        JOBS.fit_environment
    resources:
        mem_mb=JOBS.memory,
        disk_mb=JOBS.disk,
        runtime=JOBS.minutes,
    params:
        call=JOBS.call,
        settings=JOBS.settings,
    shell:
        "{params.call} enumix.study.stages:fit {log:q} {input:q} {output:q} <<< {params.settings:q}"


rule loglik:
    input:
        rules.simulate.output.data,
        rules.fit.output.draws,
    output:
        [
            (
                f"{RESULTS}/{part}/{BATCH}.parquet"
                if "loglik" in KEEP
                else temp(f"{TEMPORARY}/{BATCH}.{part}.parquet")
            )
            for part in ("loglik", "points")
        ],
    log:
        f"{RESULTS}/logs/loglik/{BATCH}.log",
    priority: JOBS.priority(2)
    group:
        "batch"
    conda:
        JOBS.kernel_environment
    resources:
        mem_mb=JOBS.memory,
        disk_mb=JOBS.disk,
        runtime=JOBS.minutes,
    params:
        call=JOBS.call,
        settings=JOBS.settings,
    shell:
        "{params.call} enumix.study.stages:loglik {log:q} {input:q} {output:q} <<< {params.settings:q}"


rule criteria:
    input:
        rules.fit.output.draws,
        rules.loglik.output,
    output:
        f"{RESULTS}/cells/" + "{series}/{first}-{last}.json.gz",
    log:
        f"{RESULTS}/logs/criteria/{BATCH}.log",
    priority: JOBS.priority(3)
    group:
        "batch"
    conda:
        JOBS.kernel_environment
    resources:
        mem_mb=JOBS.memory,
        disk_mb=JOBS.disk,
        runtime=JOBS.minutes,
    params:
        call=JOBS.call,
        settings=JOBS.settings,
    shell:
        "{params.call} enumix.study.stages:criteria {log:q} {input:q} {output:q} <<< {params.settings:q}"


rule redo:
    output:
        temp(touch(JOBS.redo_signal)),
    log:
        f"{RESULTS}/.stamps/redo.log",
    localrule: True
