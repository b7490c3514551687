from voxlens.study.steps.compare_published import ComparePublished
from voxlens.study.steps.contrast_effects import ContrastEffects
from voxlens.study.steps.tabulate_maps import TabulateMaps
from voxlens.study.steps.write_manifest import WriteManifest
from voxlens.study.steps.write_report import WriteReport

tabulating = engine.jobs(study.in_any_section(TabulateMaps.plan))
contrasting = engine.jobs(ContrastEffects.plan, study.contrasts)
comparing_published = engine.jobs(ComparePublished.plan, study.summary)
reporting = engine.jobs(WriteReport.plan, study.summary)
listing_results = engine.jobs(WriteManifest.plan, study.summary)


rule tabulate_maps:
    """List the clusters of any analysis's maps, or count their significant voxels by region."""
    input:
        tabulating.inputs,
    output:
        table=layout.result("{section}", "{analysis}", "{table}.tsv"),
    log:
        layout.log("tabulate_maps/{section}/{analysis}/{table}"),
    wildcard_constraints:
        table="clusters|regions",
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=tabulating.memory,
        runtime=tabulating.runtime,
    run:
        engine.run(locals())


rule contrast_effects:
    """Test differences between regions, decoders, analyses and groups of people."""
    input:
        contrasting.inputs,
    output:
        table=layout.contrasts,
    log:
        layout.log("contrast_effects"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=contrasting.memory,
        runtime=contrasting.runtime,
    run:
        engine.run(locals())


rule compare_published:
    """Set published scores beside ours."""
    input:
        comparing_published.inputs,
    output:
        table=layout.published,
    log:
        layout.log("compare_published"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=comparing_published.memory,
        runtime=comparing_published.runtime,
    run:
        engine.run(locals())


rule write_report:
    """Tell what was run and found, on one page that opens offline."""
    input:
        reporting.inputs,
    output:
        page=layout.report,
        findings=layout.findings,
    log:
        layout.log("write_report"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=reporting.memory,
        runtime=reporting.runtime,
    run:
        engine.run(locals())


rule write_manifest:
    """List the results that the config now names."""
    input:
        listing_results.inputs,
    output:
        manifest=layout.manifest,
    log:
        layout.log("write_manifest"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=listing_results.memory,
        runtime=listing_results.runtime,
    run:
        engine.run(locals())
