from voxlens.study.rsa import SIMILARITY_TABLES, Comparison
from voxlens.study.rsa_responses import ResponseComparison

modelling = engine.jobs(Comparison.model_rdm, analysis=study.all_rsa)
partitioning = engine.jobs(Comparison.partition_regions, analysis=study.all_rsa)
gathering_regions = engine.jobs(Comparison.gather_regions, analysis=study.all_rsa)
comparing_regions = engine.jobs(Comparison.compare_regions, analysis=study.all_rsa)
tabulating = engine.jobs(ResponseComparison.tabulate_maps, analysis=study.maps)


rule model_rdm:
    """Turn a model's features, labels or file into its RDM."""
    input:
        features=modelling.input("features"),
        files=modelling.input("files"),
        datasets=modelling.input("datasets"),
    output:
        table=layout.model("tsv"),
        hdf5=layout.model("h5"),
        facts=layout.facts("{model}", unit="models"),
    log:
        layout.log("model_rdm/{analysis}/{model}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=modelling.memory,
        runtime=modelling.runtime,
    params:
        task=modelling.task,
    script:
        "../scripts/model_rdm.py"


rule partition_regions:
    """Partition and test the RDM of each whole region."""
    input:
        datasets=partitioning.input("datasets"),
        models=partitioning.input("models"),
        regions=partitioning.input("regions"),
    output:
        rdms=layout.region_rdms(),
        person=layout.person(),
        facts=layout.facts("regions"),
    log:
        layout.log("partition_regions/{analysis}/{unit}"),
    group:
        partitioning.group
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=partitioning.memory,
        runtime=partitioning.runtime,
    params:
        task=partitioning.task,
    script:
        "../scripts/partition_regions.py"


rule gather_regions:
    """Join the regions of all subjects, and test the group."""
    input:
        partitions=gathering_regions.input("partitions"),
        people=gathering_regions.input("people"),
    output:
        subjects=layout.rsa("partition.tsv"),
        group=layout.rsa("partition_group.tsv"),
        facts=layout.facts("gathered", unit="group"),
    log:
        layout.log("gather_regions/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=gathering_regions.memory,
        runtime=gathering_regions.runtime,
    params:
        task=gathering_regions.task,
    script:
        "../scripts/gather_regions.py"


rule compare_regions:
    """Compare the models with each other and with the noise ceiling, over people and stimuli."""
    input:
        partitions=comparing_regions.input("partitions"),
        people=comparing_regions.input("people"),
        tests=comparing_regions.input("tests"),
    output:
        tables=[layout.rsa(f"{table}.tsv") for table in SIMILARITY_TABLES],
        resampled=layout.resampled(),
    log:
        layout.log("compare_regions/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=comparing_regions.memory,
        runtime=comparing_regions.runtime,
    params:
        task=comparing_regions.task,
    script:
        "../scripts/compare_regions.py"


rule tabulate_maps:
    """Count significant voxels and find peaks, by region and by cluster."""
    input:
        mapped=tabulating.input("mapped"),
        atlases=tabulating.input("atlases"),
    output:
        regions=layout.rsa("regions.tsv"),
        clusters=layout.rsa("clusters.tsv"),
    log:
        layout.log("tabulate_maps/{analysis}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=tabulating.memory,
        runtime=tabulating.runtime,
    params:
        task=tabulating.task,
    script:
        "../scripts/tabulate_maps.py"


# The maps are named after an analysis's models, so each analysis has rules of its own.
for analysis, suffix in rule_suffixes(study.maps).items():
    comparison = study.maps[analysis]
    effects, tests = engine.jobs(comparison.map_effects), engine.jobs(comparison.map_tests)
    group_effects, group_tests = engine.jobs(comparison.group_effects), engine.jobs(comparison.group_tests)

    # Partition the variance in every searchlight.
    rule:
        name:
            f"map_effects_{suffix}"
        input:
            datasets=effects.input("datasets"),
            models=effects.input("models"),
            shares=effects.input("shares"),
        output:
            maps=map_files(*comparison.effect_maps().values()),
            facts=layout.facts("effects", analysis),
        log:
            layout.log(f"map_effects/{analysis}/{{unit}}"),
        group:
            effects.group
        conda:
            "../../envs/analysis.yaml"
        threads: effects.threads(4)
        resources:
            mem_mb=effects.memory,
            runtime=effects.runtime,
        params:
            task=effects.task,
        script:
            "../scripts/map_effects.py"

    # Test each model's total and unique part in every searchlight.
    rule:
        name:
            f"map_tests_{suffix}"
        input:
            datasets=tests.input("datasets"),
            models=tests.input("models"),
            shares=tests.input("shares"),
        output:
            maps=map_files(*comparison.inference_maps().values()),
            facts=layout.facts("tests", analysis),
        log:
            layout.log(f"map_tests/{analysis}/{{unit}}"),
        group:
            tests.group
        conda:
            "../../envs/analysis.yaml"
        threads: tests.threads(4)
        resources:
            mem_mb=tests.memory,
            runtime=tests.runtime,
        params:
            task=tests.task,
        script:
            "../scripts/map_tests.py"

    # Average the subjects' maps.
    rule:
        name:
            f"group_effects_{suffix}"
        input:
            datasets=group_effects.input("datasets"),
            effects=group_effects.input("effects"),
            shares=group_effects.input("shares"),
        output:
            maps=map_files(*comparison.effect_maps("group").values()),
            facts=layout.facts("effects", analysis, "group"),
        log:
            layout.log(f"group_effects/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: 4
        resources:
            mem_mb=group_effects.memory,
            runtime=group_effects.runtime,
        params:
            task=group_effects.task,
        script:
            "../scripts/group_effects.py"

    # Test the group's mean effects.
    rule:
        name:
            f"group_tests_{suffix}"
        input:
            datasets=group_tests.input("datasets"),
            models=group_tests.input("models"),
            shares=group_tests.input("shares"),
        output:
            maps=map_files(*comparison.inference_maps("group").values()),
            facts=layout.facts("tests", analysis, "group"),
        log:
            layout.log(f"group_tests/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: 4
        resources:
            mem_mb=group_tests.memory,
            runtime=group_tests.runtime,
        params:
            task=group_tests.task,
        script:
            "../scripts/group_tests.py"
