from voxlens.study.decoding_maps import DecodingMaps

listing_clusters = engine.jobs(DecodingMaps.tabulate, analysis=study.accuracy_maps)


rule tabulate_accuracy:
    """List the clusters in which a decoding searchlight beats chance."""
    input:
        mapped=listing_clusters.input("mapped"),
    output:
        clusters=layout.decoding("clusters.tsv"),
    log:
        layout.log("tabulate_accuracy/{analysis}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=listing_clusters.memory,
        runtime=listing_clusters.runtime,
    params:
        task=listing_clusters.task,
    script:
        "../scripts/tabulate_accuracy.py"


# The maps are named after an analysis's directions and measure, so each analysis has rules of its own.
for analysis, suffix in rule_suffixes(study.accuracy_maps).items():
    maps = study.accuracy_maps[analysis]
    searching, grouping = engine.jobs(maps.search), engine.jobs(maps.group)

    # Decode in every searchlight, and again for every permutation of the labels.
    rule:
        name:
            f"search_accuracy_{suffix}"
        input:
            folds=searching.input("folds"),
            shares=searching.input("shares"),
        output:
            maps=maps.paths(),
            facts=layout.searched("json", analysis),
            scores=layout.searched("npz", analysis),
        log:
            layout.log(f"search_accuracy/{analysis}/{{decoder}}/{{split}}/{{unit}}"),
        wildcard_constraints:
            decoder=one_of(maps.decoders),
            split=one_of(maps.design.splits),
        group:
            searching.group
        conda:
            "../../envs/analysis.yaml"
        threads: searching.threads(4)
        resources:
            mem_mb=searching.memory,
            runtime=searching.runtime,
        params:
            task=searching.task,
        script:
            "../scripts/search_accuracy.py"

    # Average the subjects' maps, and test the group's.
    rule:
        name:
            f"group_accuracy_{suffix}"
        input:
            scores=grouping.input("scores"),
        output:
            maps=maps.paths("group"),
            facts=layout.searched("json", analysis, unit="group"),
        log:
            layout.log(f"group_accuracy/{analysis}/{{decoder}}/{{split}}"),
        wildcard_constraints:
            decoder=one_of(maps.decoders),
            split=one_of(maps.design.splits),
        conda:
            "../../envs/analysis.yaml"
        threads: 2
        resources:
            mem_mb=grouping.memory,
            runtime=grouping.runtime,
        params:
            task=grouping.task,
        script:
            "../scripts/group_accuracy.py"
