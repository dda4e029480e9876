"""A library user's gallery check: the last training's findings, and those that are dismissed for good."""

from collections.abc import Mapping

from pydantic import BaseModel

from volterrafaces import answers
from volterrafaces.gallery import results
from volterrafaces.stores.base import Label


class Findings(BaseModel):
    latest: list[answers.Finding] = []
    dismissed: set[str] = set()

    def open(self) -> list[answers.Finding]:
        return [finding for finding in self.latest if finding.id not in self.dismissed]

    def keep_only(self, ids: set[str]) -> None:
        """Forget the findings about any subject or face that is not among `ids`."""
        known = {None, *ids}
        self.latest = [
            each for each in self.latest if {each.subject_id, each.face_id, each.other_subject_id} <= known
        ]


def named_finding(
    finding: results.Finding, labels: Mapping[int, Label], face_id: str | None
) -> answers.Finding:
    subject = labels[finding.subject]
    other_id, other = (None, None) if finding.other_subject is None else labels[finding.other_subject][:2]
    id = results.finding_id(finding.kind, subject.id, face_id, other_id)
    return answers.Finding(
        id, finding.kind, finding.strength, subject.name, subject.id, face_id, other, other_id
    )
