"""Events and notifies that a process offers to others, by key."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.runtime.machine import Machine
from foothill.runtime.process import Process
from foothill.runtime.resource import R, Resource
from foothill.status import Status


@dataclass
class _Export:
    resource: Resource
    open_to_all: bool
    pids: set[int] = field(default_factory=set)


class Exports:
    """A part of the machine."""

    def __init__(self, machine: Machine) -> None:
        self._exports: dict[str, _Export] = {}
        self._keys: dict[Resource, str] = {}

    def add(self, process: Process, resource: Resource, *, open_to_all: bool) -> str:
        if resource not in self._keys:
            key = self._keys[resource] = secrets.token_hex(16)
            self._exports[key] = _Export(resource, open_to_all, {process.pid})
            process.on_close.append(lambda: self._withdraw(resource))
        return self._keys[resource]

    def admit(self, resource: Resource, pids: Iterable[int]) -> None:
        if resource not in self._keys:
            raise AclError(Status.RT_PARAM_INVALID, f"the {resource.noun} was not exported", help="get its key first")
        self._exports[self._keys[resource]].pids.update(pids)

    def find(self, process: Process, key: str, kind: type[R]) -> R:
        export = self._exports.get(key)
        if export is None or not isinstance(export.resource, kind) or export.resource.destroyed_at:
            message = f"no living process exports such a {kind.noun}"
            raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE)
        if not export.open_to_all and process.pid not in export.pids:
            raise AclError(
                Status.RT_DRV_INTERNAL_ERROR,  # a guess: the driver, which is closed, refuses this
                f"this process is not on the {kind.noun}'s list of pids",
                related=[Label.at(export.resource.created_at, "created here")],
                help="have the exporter add our aclrtDeviceGetBareTgid with aclrtNotifySetImportPid",
            )
        return export.resource

    def _withdraw(self, resource: Resource) -> None:
        del self._exports[self._keys.pop(resource)]
