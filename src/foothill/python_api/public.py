"""What the package offers at its top, where it loads on first use."""

from foothill.python_api.arrays import Array as Array
from foothill.python_api.c_types import Parameter as Parameter
from foothill.python_api.card import Card as Card
from foothill.python_api.errors import CompileError as CompileError
from foothill.python_api.errors import Error as Error
from foothill.python_api.errors import Finding as Finding
from foothill.python_api.errors import FindingError as FindingError
from foothill.python_api.errors import FindingWarning as FindingWarning
from foothill.python_api.errors import Place as Place
from foothill.python_api.graphs import Graph as Graph
from foothill.python_api.kernels import Kernel as Kernel
from foothill.python_api.kernels import Module as Module
from foothill.python_api.profiles import Advice as Advice
from foothill.python_api.profiles import Estimate as Estimate
from foothill.python_api.profiles import Profile as Profile
from foothill.python_api.streams import Event as Event
from foothill.python_api.streams import Stream as Stream
