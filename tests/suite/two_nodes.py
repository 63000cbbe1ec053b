"""A Ray cluster on loopback. It prints its address, loses a node at a line of input, and ends with its input."""

import os
import sys
from unittest import mock

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback, with no probe for this machine's address

from ray._private.node import Node
from ray.cluster_utils import Cluster

PROMPT_HEALTH_CHECKS = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}

cluster = Cluster()
options = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_dashboard": False, "include_log_monitor": False}
# Even with the dashboard and usage statistics off, that server would ask the clouds' metadata addresses where it is.
with mock.patch.object(Node, "start_api_server"):
    os.environ["NODE"] = "head"
    cluster.add_node(**options, no_monitor=True, _system_config=PROMPT_HEALTH_CHECKS)
    os.environ["NODE"] = "doomed"
    doomed = cluster.add_node(**options)
print(cluster.address, flush=True)
if sys.stdin.readline():
    cluster.remove_node(doomed, allow_graceful=False)
    sys.stdin.read()
cluster.shutdown()
