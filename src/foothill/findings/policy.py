"""What the user wants done with findings. It changes the report, and never what the card does."""

from dataclasses import dataclass, replace

from foothill.findings import suppressions as matching
from foothill.findings.finding import Finding
from foothill.findings.rules import Level
from foothill.findings.suppressions import Entry


@dataclass(frozen=True)
class Policy:
    suppressions: tuple[Entry, ...] = ()
    warnings_as_errors: bool = False
    max_findings: int = 0  # that are printed; 0 is no limit

    def apply(self, finding: Finding) -> Finding:
        if suppression := finding.suppression or matching.judge(finding, self.suppressions):
            return replace(finding, suppression=suppression)
        if self.warnings_as_errors and finding.level is Level.WARNING:
            return replace(finding, promoted=True, notes=(*finding.notes, "note: warnings count as errors"))
        return finding
