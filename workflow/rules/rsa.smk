from voxlens.rsa.plan.layout import ComparisonLayout
from voxlens.rsa.steps.compare_regions import TABLES as SIMILARITY_TABLES
from voxlens.rsa.steps.compare_regions import CompareRegions
from voxlens.rsa.steps.gather_regions import GatherRegions
from voxlens.rsa.steps.group_effects import GroupEffects
from voxlens.rsa.steps.map_effects import MapEffects
from voxlens.rsa.steps.map_tests import MapTests
from voxlens.rsa.steps.model_rdm import ModelRDM
from voxlens.rsa.steps.partition_regions import PartitionRegions

comparisons, paths = study.planned("rsa"), ComparisonLayout(layout.root)
mapped = {name: each for name, each in comparisons.items() if each.options.searchlight}

modelling = engine.jobs(ModelRDM.plan, analysis=comparisons)
partitioning = engine.jobs(PartitionRegions.plan, analysis=comparisons)
gathering_regions = engine.jobs(GatherRegions.plan, analysis=comparisons)
comparing_regions = engine.jobs(CompareRegions.plan, analysis=comparisons)


rule model_rdm:
    """Turn a model's features, labels or file into its RDM."""
    input:
        modelling.inputs,
    output:
        table=paths.model("tsv"),
        hdf5=paths.model("h5"),
        facts=paths.facts("{model}", unit="models"),
    log:
        layout.log("model_rdm/{analysis}/{model}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=modelling.memory,
        runtime=modelling.runtime,
    run:
        engine.run(locals())


rule partition_regions:
    """Partition and test the RDM of each whole region."""
    input:
        partitioning.inputs,
    output:
        rdms=paths.region_rdms(),
        person=paths.person(),
        facts=paths.facts("regions"),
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
    run:
        engine.run(locals())


rule gather_regions:
    """Join the regions of all subjects, and test the group."""
    input:
        gathering_regions.inputs,
    output:
        subjects=paths.rsa("partition.tsv"),
        group=paths.rsa("partition_group.tsv"),
        facts=paths.facts("gathered", unit="group"),
    log:
        layout.log("gather_regions/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=gathering_regions.memory,
        runtime=gathering_regions.runtime,
    run:
        engine.run(locals())


rule compare_regions:
    """Compare the models with each other and with the noise ceiling, over people and stimuli."""
    input:
        comparing_regions.inputs,
    output:
        tables=[paths.rsa(f"{table}.tsv") for table in SIMILARITY_TABLES],
        resampled=paths.resampled(),
    log:
        layout.log("compare_regions/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=comparing_regions.memory,
        runtime=comparing_regions.runtime,
    run:
        engine.run(locals())


# The maps are named after an analysis's models, so each analysis has rules of its own.
for analysis, suffix in rule_suffixes(mapped).items():
    comparison = mapped[analysis]
    effects, tests = engine.jobs(MapEffects.plan, comparison), engine.jobs(MapTests.plan, comparison)
    group_effects = engine.jobs(GroupEffects.plan, comparison)

    # Partition the variance in every searchlight.
    rule:
        name:
            f"map_effects_{suffix}"
        input:
            effects.inputs,
        output:
            maps=map_files(*comparison.effect_maps().values()),
            facts=paths.facts("effects", analysis),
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
        run:
            engine.run(locals())

    # Test each model's total and unique part in every searchlight.
    rule:
        name:
            f"map_tests_{suffix}"
        input:
            tests.inputs,
        output:
            maps=map_files(*comparison.inference_maps().values()),
            facts=paths.facts("tests", analysis),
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
        run:
            engine.run(locals())

    # Average the subjects' maps.
    rule:
        name:
            f"group_effects_{suffix}"
        input:
            group_effects.inputs,
        output:
            maps=map_files(*comparison.effect_maps("group").values()),
            facts=paths.facts("effects", analysis, "group"),
        log:
            layout.log(f"group_effects/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: 4
        resources:
            mem_mb=group_effects.memory,
            runtime=group_effects.runtime,
        run:
            engine.run(locals())

    # Test the group's mean effects.
    rule:
        name:
            f"group_tests_{suffix}"
        input:
            tests.inputs,
        output:
            maps=map_files(*comparison.inference_maps("group").values()),
            facts=paths.facts("tests", analysis, "group"),
        log:
            layout.log(f"group_tests/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: 4
        resources:
            mem_mb=tests.memory,
            runtime=tests.runtime,
        run:
            engine.run(locals())
