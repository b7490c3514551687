from voxlens.encoding.plan.layout import EncodingLayout
from voxlens.encoding.steps.tabulate_encoding import TABLES as ENCODING_TABLES
from voxlens.encoding.steps.fit_encoding import FitEncoding
from voxlens.encoding.steps.group_encoding import GroupEncoding
from voxlens.encoding.steps.judge_encoding import JudgeEncoding
from voxlens.encoding.steps.save_encoding import SaveEncoding
from voxlens.encoding.steps.tabulate_encoding import TabulateEncoding

encodings, paths = study.planned("encoding"), EncodingLayout(layout.root)

fitting_encoding = engine.jobs(FitEncoding.plan, analysis=encodings)
saving_encoding = engine.jobs(SaveEncoding.plan, analysis=encodings)
listing_scores = engine.jobs(TabulateEncoding.plan, analysis=encodings)


rule fit_encoding:
    """Predict every held-out stimulus in every voxel."""
    input:
        fitting_encoding.inputs,
    output:
        gains=paths.encoded("npz"),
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
    run:
        engine.run(locals())


rule save_encoding:
    """Fit all models together to all of a subject's stimuli."""
    input:
        saving_encoding.inputs,
    output:
        saved=paths.encoding("{unit}/model.npz"),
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
    run:
        engine.run(locals())


# The maps are named after an analysis's models, so each analysis has rules of its own.
for analysis, suffix in rule_suffixes(encodings).items():
    encoding = encodings[analysis]
    judging, pooling = engine.jobs(JudgeEncoding.plan, encoding), engine.jobs(GroupEncoding.plan, encoding)

    # Map and test one subject's predictions.
    rule:
        name:
            f"judge_encoding_{suffix}"
        input:
            judging.inputs,
        output:
            maps=map_files(*encoding.maps().values()),
            drawn=paths.region_draws(analysis),
            facts=paths.encoded("json", analysis),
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
        run:
            engine.run(locals())

    # Average the subjects' results, and test them for new people and new stimuli.
    rule:
        name:
            f"group_encoding_{suffix}"
        input:
            pooling.inputs,
        output:
            maps=map_files(*encoding.maps("group").values()),
            facts=paths.encoded("json", analysis, "group"),
        log:
            layout.log(f"group_encoding/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: pooling.threads(2)
        resources:
            mem_mb=pooling.memory,
            runtime=pooling.runtime,
        run:
            engine.run(locals())


rule tabulate_encoding:
    """Write the tables by region."""
    input:
        listing_scores.inputs,
    output:
        tables=[paths.encoding(f"{table}.tsv") for table in ENCODING_TABLES],
    log:
        layout.log("tabulate_encoding/{analysis}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=listing_scores.memory,
        runtime=listing_scores.runtime,
    run:
        engine.run(locals())
