comparing_published = engine.jobs(study.summary.compare_published)
contrasting = engine.jobs(study.contrasts.contrast_effects)
reporting = engine.jobs(study.summary.write_report)
listing_results = engine.jobs(study.summary.write_manifest)


rule contrast_effects:
    """Test differences between regions, decoders, analyses and groups of people."""
    input:
        contrasts=contrasting.input("contrasts"),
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
    params:
        task=contrasting.task,
    script:
        "../scripts/contrast_effects.py"


rule compare_published:
    """Set published scores beside ours."""
    input:
        published=comparing_published.input("published"),
        scores=comparing_published.input("scores"),
        pairs=comparing_published.input("pairs"),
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
    params:
        task=comparing_published.task,
    script:
        "../scripts/compare_published.py"


rule write_report:
    """Tell what was run and found, on one page that opens offline."""
    input:
        data=reporting.input("data"),
        decoding=reporting.input("decoding"),
        confounds=reporting.input("confounds"),
        comparisons=reporting.input("comparisons"),
        encoding=reporting.input("encoding"),
        contrasts=reporting.input("contrasts"),
        published=reporting.input("published"),
        versions=reporting.input("versions"),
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
    params:
        task=reporting.task,
    script:
        "../scripts/write_report.py"


rule write_manifest:
    """List the results that the config now names."""
    input:
        results=listing_results.input("results"),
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
    params:
        task=listing_results.task,
    script:
        "../scripts/write_manifest.py"
