"""A C header as a Python object: modules declare into it, and it renders itself."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any, ClassVar, NoReturn, TypeVar

from foothill.abi import id_of
from foothill.abi.ctype import CType, EnumType, HandleType, PointerType, ctype_of, register
from foothill.abi.function import VOID, Function, acl_code
from foothill.abi.structs import Struct, StructType
from foothill.errors import unsupported
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

Handler = TypeVar("Handler", bound=Callable[..., Any])
Members = TypeVar("Members", bound=type[IntEnum])
Fields = TypeVar("Fields", bound=type[Struct])

FUNCTIONS: dict[int, Function] = {}


class Header:
    all: ClassVar[dict[str, "Header"]] = {}

    def __init__(
        self,
        path: str,
        *,
        includes: Sequence[str] = (),
        libraries: Sequence[str] = (),
        status_type: str = "aclError",
        null_status: Status = Status.INVALID_PARAM,
        code_of: Callable[[Status], tuple[int, str]] = acl_code,
    ) -> None:
        """The last four say which libraries export the header's functions, and how those fail."""
        self.path = path
        self._includes = includes
        self._libraries = libraries
        self._status_type = CType(status_type, "i")
        self._null_status = null_status
        self._code_of = code_of
        self._definitions: list[str] = []
        self._prototypes: list[str] = []
        self.all[path] = self

    def function(self, name: str, *, void: bool = False) -> Callable[[Handler], Handler]:
        """Exports a function whose first parameter is the calling Thread. If it returns None, C gets a status."""

        def export(handler: Handler) -> Handler:
            hints = typing.get_type_hints(handler, include_extras=True)
            result = hints.pop("return")
            parameters = [(camel_case(each), ctype_of(hint)) for each, hint in list(hints.items())[1:]]
            ctype = VOID if void else None if result is type(None) else ctype_of(result)
            self.add(name, parameters, handler, ctype, inspect.getdoc(handler) or "")
            return handler

        return export

    def add(
        self,
        name: str,
        parameters: Sequence[tuple[str, CType]],
        handler: Callable[..., Any],
        result: CType | None = None,
        comment: str = "",
        *,
        built: bool = True,
    ) -> None:
        function = self._export(name, parameters, handler, result, comment, built=built)
        self._prototypes.append((f"/* {comment} */\n" if comment else "") + f"{function.prototype};")

    def amend(self, name: str, **fields: Any) -> None:
        """Sets what only a few functions have, such as a `posting`."""
        FUNCTIONS[id_of(name)] = replace(FUNCTIONS[id_of(name)], **fields)

    def not_built(self, names: str, **parameters: CType) -> None:
        """Exports names that report `unsupported`. A leading `*` marks those that return no status.

        With `parameters` the header declares them too, for programs that hold a call which they seldom make.
        """
        for entry in names.split():
            name = entry.lstrip("*")

            def refuse(thread: Thread, *arguments: object, name: str = name) -> NoReturn:
                raise unsupported(name)

            result = PointerType("void*") if entry != name else None
            function = self._export(name, list(parameters.items()), refuse, result, built=False)
            self._prototypes += [f"{function.prototype};"] * bool(parameters)

    def _export(
        self,
        name: str,
        parameters: Sequence[tuple[str, CType]],
        handler: Callable[..., Any],
        result: CType | None,
        comment: str = "",
        *,
        built: bool,
    ) -> Function:
        ctype = result or self._status_type
        function = Function(
            name,
            parameters,
            ctype,
            not result,
            self._null_status,
            self._libraries,
            handler,
            built,
            self.path,
            comment,
            self._code_of,
        )
        if FUNCTIONS.setdefault(function.id, function) is not function:
            raise ValueError(f"{name} has the id of {FUNCTIONS[function.id].name}")
        return function

    def handle(self, kind: type[Resource], name: str, *, opaque_struct: bool = False) -> None:
        """Declares a handle: a `void*` typedef, or a pointer to an incomplete struct."""
        self.define(f"typedef struct {name} {name};" if opaque_struct else f"typedef void* {name};")
        register(kind, HandleType(f"{name}*" if opaque_struct else name, kind=kind))

    def enum(
        self, name: str, prefix: str, *, invalid: Status | None = Status.INVALID_PARAM
    ) -> Callable[[Members], Members]:
        """Declares an enum. A member that starts with `ACL_` goes without the prefix."""

        def declare(members: Members) -> Members:
            rows = [
                f"  {each if each.startswith('ACL_') else prefix + each} = {value.value}"
                for each, value in members.__members__.items()
            ]
            self.define(f"typedef enum {name} {{\n" + ",\n".join(rows) + f"\n}} {name};")
            register(members, EnumType(name, "i", members=members, invalid=invalid))
            return members

        return declare

    def struct(self, name: str) -> Callable[[Fields], Fields]:
        """Declares a struct or union. One with no name is spelled out in its field, which `_` makes anonymous."""

        def declare(fields: Fields) -> Fields:
            fields.layout = StructType.of(fields, name)
            if name:
                self.define(f"typedef {fields.layout.keyword} {name} {fields.layout.body} {name};")
            register(fields, fields.layout)
            return fields

        return declare

    def callback(self, name: str, result: str, parameters: str) -> PointerType:
        """Declares a type of function pointer, for `Annotated[int, ...]`. `Thread.invoke` calls one."""
        self.define(f"typedef {result} (*{name})({parameters});")
        return PointerType(name)

    def macros(self, prefix: str, values: Mapping[str, int], form: str = "{:#x}U") -> None:
        self.define("\n".join(f"#define {prefix}{name} {form.format(int(value))}" for name, value in values.items()))

    def define(self, text: str) -> None:
        self._definitions.append(text)

    def render(self) -> str:
        guard = "FOOTHILL_" + re.sub(r"\W", "_", self.path.upper())
        includes = "".join(
            f"#include {each}\n" if each[0] == "<" else f'#include "{each}"\n' for each in self._includes
        )
        body = "\n\n".join([*self._definitions, "\n".join(self._prototypes)]).strip()
        if body:
            body = f'\n#ifdef __cplusplus\nextern "C" {{\n#endif\n\n{body}\n\n#ifdef __cplusplus\n}}\n#endif\n'
        return f"/* Generated by Foothill. */\n#ifndef {guard}\n#define {guard}\n\n{includes}{body}\n#endif\n"


def camel_case(name: str) -> str:
    """The vendor's spelling of a parameter: `dest_max` is destMax, and `model_ri` is modelRI."""
    return re.sub(r"_(ri$|[a-z0-9]?)", lambda match: match[1].upper(), name)
