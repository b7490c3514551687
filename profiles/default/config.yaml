# Snakemake applies this to every run.
keep-going: true # One subject's failure does not stop the others.
rerun-incomplete: true # After a kill, the same command finishes the run.
scheduler: greedy # The default runs an x86 solver, for which Apple silicon needs Rosetta.
# Without `code`, which would redo a job whenever its script is touched. Each job's params hold a hash of its code.
rerun-triggers: [mtime, params, input, software-env]
