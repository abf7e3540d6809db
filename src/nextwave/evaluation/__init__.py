"""How well each method would have done on a log's own recent past."""

from nextwave.evaluation.comparison import METHODS, evaluate
from nextwave.evaluation.experiment import paper_experiment
from nextwave.evaluation.report import html_report, verdict

__all__ = ["METHODS", "evaluate", "html_report", "paper_experiment", "verdict"]
