"""Objects that a client holds by handle."""

from collections import deque
from typing import ClassVar, TypeVar

from foothill import address_space
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.status import Status

_REMEMBERED = 4096  # destroyed objects, to say where a stale handle was destroyed
_HANDLE_STEP = 16

R = TypeVar("R", bound="Resource")


class Resource:
    noun: ClassVar[str]
    stale_status: ClassVar[Status] = Status.RT_INVALID_HANDLE

    def __init__(self, table: "Handles", site: Site) -> None:
        self.created_at = site
        self.destroyed_at: Site | None = None
        self._table = table
        self.handle = table.add(self)

    def destroy(self, site: Site) -> None:
        """Ends the handle. Tasks that were given the object keep it."""
        if self.destroyed_at is None:
            self.destroyed_at = site
            self._table.retire(self)

    def refuse_stale(self, name: str, destroyed_at: Site) -> AclError:
        return AclError(
            self.stale_status,
            f"`{name}` is {_a(self.noun)} that was already destroyed",
            rule=rules.INVALID_HANDLE,
            related=[Label.at(self.created_at, "created here"), Label.at(destroyed_at, "destroyed here")],
        )


class Handles:
    """The handles of one process."""

    _unused = address_space.HANDLES.start  # shared, so that no two processes hold the same

    def __init__(self) -> None:
        self.chosen = 0  # by the client, from those that it has reserved, for the next object
        self._objects: dict[int, Resource] = {}
        self._retired: deque[int] = deque()

    def reserve(self, count: int) -> int:
        """The first of so many."""
        Handles._unused += count * _HANDLE_STEP
        return Handles._unused - count * _HANDLE_STEP

    def add(self, resource: Resource) -> int:
        handle = self.chosen or self.reserve(1)
        self._objects[handle] = resource
        return handle

    def retire(self, resource: Resource) -> None:
        self._retired.append(resource.handle)
        if len(self._retired) > _REMEMBERED:
            del self._objects[self._retired.popleft()]

    def live(self, kind: type[R]) -> list[R]:
        return [each for each in self._objects.values() if isinstance(each, kind) and not each.destroyed_at]

    def find(self, handle: int, kind: type[R], name: str) -> R:
        """The live object behind the handle that a caller passed as `name`."""
        found = self._objects.get(handle)
        if isinstance(found, kind):
            if found.destroyed_at is None:
                return found
            raise found.refuse_stale(name, found.destroyed_at)
        if found is None:
            message, related = f"`{name}` ({handle:#x}) is not a live {kind.noun} of this process", []
        else:
            message = f"`{name}` is {_a(found.noun)}, not {_a(kind.noun)}"
            related = [Label.at(found.created_at, "created here")]
        raise AclError(kind.stale_status, message, rule=rules.INVALID_HANDLE, related=related)


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
