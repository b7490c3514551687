"""Write the report and its figures."""

from adapter import Means, run
from voxlens.files.ledger import OutputFolder
from voxlens.report.page import write_report
from voxlens.study.tasks.summary import WriteReport


def main(task: WriteReport, means: Means) -> None:
    # The figures are no output of the rule, or Snakemake would empty their folder of the user's files too.
    OutputFolder(task.root).clear(task.figures)
    write_report(task)


if __name__ == "__main__":
    run(WriteReport, main)
