"""The high-level functions, which bring their own words."""

import json
import re

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def routine_refused(scene: Scene, words: str) -> Finding:
    rule, title, help, lenient, arguments = json.loads(words)

    def as_spelled(name: re.Match[str]) -> str:
        return scene.here.name(arguments.index(name[1]), name[0]) if name[1] in arguments else name[0]

    return scene.finding(rules.RULES[rule], re.sub(r"`(\w+)`", as_spelled, title), help=help, lenient=lenient)
