# voxlens: category decoding and model comparison for task fMRI. With no --configfile, it runs the demo.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
# In a clone the library lies beside the rules, and need not be installed.
sys.path.insert(0, str(Path(str(workflow.current_basedir), "workflow")))

from voxlens.spaces.hemispheres import CIFTI, GIFTI, MGH, map_files
from voxlens.runner.engine import Engine
from voxlens.runner.rules import one_of, rule_suffixes

engine = Engine(workflow, config)
study = engine.study
layout = study.layout


wildcard_constraints:
    analysis=one_of(name for section in study.analyses for name in study.planned(section)),
    dataset=one_of(study.responses),
    decoder="[^/]+",
    key="[^/]+",
    model="[^/]+",
    name="[^/]+",
    section=one_of(study.analyses),
    split="[^/]+",
    subject="[^/]+",
    unit="sub-[^/]+|average|all",


rule all:
    default_target: True
    input:
        layout.manifest,


include: "workflow/rules/datasets.smk"
include: "workflow/rules/decoding.smk"
include: "workflow/rules/decoding_maps.smk"
include: "workflow/rules/encoding.smk"
include: "workflow/rules/measures.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/rsa.smk"
include: "workflow/rules/chunks.smk"
include: "workflow/rules/report.smk"


if study.config.demo:

    include: "workflow/rules/demo.smk"
