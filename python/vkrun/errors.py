"""What a call raises. No array has been changed."""

from typing import Any

from .reports import Finding, Report


class Error(Exception):
    """Bad input, or a device that is missing, has crashed or ran out of time. Also the base of the verdicts."""

    exit_code: int = 2
    """The status that the vkrun command would exit with."""
    report: Report | None = None
    """The run that failed, if one did."""
    output: dict[str, Any] | None = None
    """What the command would print with --json."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The faults that were found, or the reasons why the run cannot be judged."""
        return self.report.findings + self.report.undecided if self.report else ()


class Mismatch(Error):
    """Results differ from the reference's, from those expected, or from the earlier form's."""


class Fault(Error):
    """The kernel or its binary has a fault, such as a data race or an access out of bounds."""


class Inconclusive(Error):
    """Nothing was shown to be wrong, but the run cannot vouch for its result."""
