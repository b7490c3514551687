from voxlens.study.encoding import EncodingAnalysis

fitting_encoding = engine.jobs(EncodingAnalysis.fit, analysis=study.encoding)
saving_encoding = engine.jobs(EncodingAnalysis.save, analysis=study.encoding)


rule fit_encoding:
    """Predict every held-out stimulus in every voxel."""
    input:
        dataset=fitting_encoding.input("dataset"),
        models=fitting_encoding.input("models"),
        regions=fitting_encoding.input("regions"),
        shares=fitting_encoding.input("shares"),
    output:
        gains=layout.encoded("npz"),
    log:
        layout.log("fit_encoding/{analysis}/{unit}"),
    group:
        fitting_encoding.group
    conda:
        "../../envs/analysis.yaml"
    threads: fitting_encoding.threads(4)
    resources:
        mem_mb=fitting_encoding.memory,
        runtime=fitting_encoding.runtime,
    params:
        task=fitting_encoding.task,
    script:
        "../scripts/fit_encoding.py"


rule save_encoding:
    """Fit all models together to all of a subject's stimuli."""
    input:
        dataset=saving_encoding.input("dataset"),
        models=saving_encoding.input("models"),
        dictionaries=saving_encoding.input("dictionaries"),
    output:
        saved=layout.encoding("{unit}/model.npz"),
    log:
        layout.log("save_encoding/{analysis}/{unit}"),
    group:
        saving_encoding.group
    conda:
        "../../envs/analysis.yaml"
    threads: saving_encoding.threads(4)
    resources:
        mem_mb=saving_encoding.memory,
        runtime=saving_encoding.runtime,
    params:
        task=saving_encoding.task,
    script:
        "../scripts/save_encoding.py"


# The maps are named after an analysis's models, so each analysis has rules of its own.
for analysis, suffix in rule_suffixes(study.encoding).items():
    encoding = study.encoding[analysis]
    judging, pooling = engine.jobs(encoding.judge), engine.jobs(encoding.judge_group)
    listing_scores = engine.jobs(encoding.tabulate)

    # Map and test one subject's predictions.
    rule:
        name:
            f"judge_encoding_{suffix}"
        input:
            gains=judging.input("gains"),
        output:
            maps=map_files(*encoding.maps().values()),
            drawn=layout.region_draws(analysis),
            facts=layout.encoded("json", analysis),
        log:
            layout.log(f"judge_encoding/{analysis}/{{unit}}"),
        group:
            judging.group
        conda:
            "../../envs/analysis.yaml"
        threads: judging.threads(2)
        resources:
            mem_mb=judging.memory,
            runtime=judging.runtime,
        params:
            task=judging.task,
        script:
            "../scripts/judge_encoding.py"

    # Average the subjects' results, and test them for new people and new stimuli.
    rule:
        name:
            f"group_encoding_{suffix}"
        input:
            gains=pooling.input("gains"),
            drawn=pooling.input("drawn"),
        output:
            maps=map_files(*encoding.maps("group").values()),
            facts=layout.encoded("json", analysis, "group"),
        log:
            layout.log(f"group_encoding/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: pooling.threads(2)
        resources:
            mem_mb=pooling.memory,
            runtime=pooling.runtime,
        params:
            task=pooling.task,
        script:
            "../scripts/group_encoding.py"

    # Write the tables by region and by cluster.
    rule:
        name:
            f"tabulate_encoding_{suffix}"
        input:
            people=listing_scores.input("people"),
            group=listing_scores.input("group"),
        output:
            tables=list(encoding.tables.values()),
        log:
            layout.log(f"tabulate_encoding/{analysis}"),
        localrule: True
        conda:
            "../../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=listing_scores.memory,
            runtime=listing_scores.runtime,
        params:
            task=listing_scores.task,
        script:
            "../scripts/tabulate_encoding.py"
