# Four rules take a batch, consecutive replicates of one condition and class count, from data to criteria.
# On a cluster they form one job, so that the batch's temporary files never leave its node.

DATA = WIRING.temporary("data")
DRAWS = WIRING.temporary("draws")
POINTWISE = [WIRING.temporary("loglik.parquet"), WIRING.temporary("points.parquet")]


wildcard_constraints:
    series=r"g\d+-[0-9a-f]+",
    first=r"\d+",
    last=r"\d+",


rule simulate:
    input:
        WIRING.redo,
    output:
        temp(DATA),
        WIRING.kept("data"),
    log:
        WIRING.log("simulate"),
    priority: WIRING.priority(0)
    group:
        "batch"
    conda:
        WIRING.data_environment
    resources:
        mem_mb=WIRING.memory,
        disk_mb=WIRING.disk,
        runtime=WIRING.minutes,
    params:
        job=WIRING.job,
        settings=WIRING.settings,
    shell:
        "{params.job} simulate {log:q} {output:q} <<< {params.settings:q}"


rule fit:
    input:
        DATA,
    output:
        temp(DRAWS),
        WIRING.kept("draws"),
    log:
        WIRING.log("fit"),
    priority: WIRING.priority(1)
    group:
        "batch"
    conda:
        WIRING.fit_environment
    resources:
        mem_mb=WIRING.memory,
        disk_mb=WIRING.disk,
        runtime=WIRING.minutes,
    params:
        job=WIRING.job,
        settings=WIRING.settings,
    shell:
        "{params.job} fit {log:q} {input:q} {output:q} <<< {params.settings:q}"


rule loglik:
    input:
        DATA,
        DRAWS,
    output:
        WIRING.kept("loglik") or [temp(file) for file in POINTWISE],
    log:
        WIRING.log("loglik"),
    priority: WIRING.priority(2)
    group:
        "batch"
    conda:
        "../../envs/kernels.yaml"
    resources:
        mem_mb=WIRING.memory,
        disk_mb=WIRING.disk,
        runtime=WIRING.minutes,
    params:
        job=WIRING.job,
        settings=WIRING.settings,
    shell:
        "{params.job} loglik {log:q} {input:q} {output:q} <<< {params.settings:q}"


rule criteria:
    input:
        DRAWS,
        rules.loglik.output,
    output:
        WIRING.result,
    log:
        WIRING.log("criteria"),
    priority: WIRING.priority(3)
    group:
        "batch"
    conda:
        "../../envs/kernels.yaml"
    resources:
        mem_mb=WIRING.memory,
        disk_mb=WIRING.disk,
        runtime=WIRING.minutes,
    params:
        job=WIRING.job,
        settings=WIRING.settings,
    shell:
        "{params.job} criteria {log:q} {input:q} {output:q} <<< {params.settings:q}"


rule redo:
    output:
        temp(touch(WIRING.redo_signal)),
    log:
        WIRING.log("redo", batch=False),
    localrule: True
