"""Code that a process has loaded, and the functions in it, for AI cores and AI CPUs alike."""

from foothill.errors import AclError
from foothill.findings.site import Site
from foothill.runtime.launch import Arguments, Launch
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

_LISTED_NAMES = 8


class Binary(Resource):
    noun = "kernel binary"

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.functions: list[Function] = []
        self.exception_callback: tuple[int, int] | None = None  # a function of the client, and its user data

    def function(self, name: str) -> "Function":
        found = [function for function in self.functions if function.name == name]
        if len(found) > 1:
            message = f"the binary has {len(found)} kernels named `{name}`"
            raise AclError(Status.RT_PARAM_INVALID, message, help="give each overload a name of its own")
        if not found:
            names = [function.name for function in self.functions]
            listed = ", ".join(names[:_LISTED_NAMES]) + ", ..." * (len(names) > _LISTED_NAMES)
            raise AclError(
                Status.RT_PARAM_INVALID, f"the binary has no kernel `{name}`", help=f"it has {listed or 'none'}"
            )
        return found[0]

    def destroy(self, site: Site) -> None:
        for function in self.functions:
            function.destroy(site)
        super().destroy(site)


class Function(Resource):
    noun = "kernel function"

    def __init__(self, thread: Thread, binary: Binary, name: str) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.binary = binary
        self.name = name
        binary.functions.append(self)

    def launch(self, thread: Thread, block_count: int, arguments: Arguments) -> Launch:
        """A task that runs it."""
        raise NotImplementedError
