"""Hosts that are network namespaces on one bridge, and can be cut off from each other.

It needs a network namespace of its own, and root in it, as scripts/clusters gives it.
"""

import functools
import itertools
import os
import subprocess

from harness import eventually

SUBNET = "192.0.2"
numbers = itertools.count(2)


def configure(*commands, inside=()):
    subprocess.run([*inside, "ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)


@functools.cache
def make_bridge():
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True)
    assert links == "", "run this through scripts/clusters, which gives it a network of its own"
    configure("link set lo up", "link add name switch type bridge", f"address add {SUBNET}.1/24 dev switch",
              "link set switch up")


class Host:
    """`inside` goes before a command that is to run there. The test itself can always reach it."""

    def __init__(self, test):
        make_bridge()
        number = next(numbers)
        self.address = f"{SUBNET}.{number}"
        keeper = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        test.addCleanup(keeper.communicate)
        namespace = f"/proc/{keeper.pid}/ns/net"
        eventually(lambda: os.readlink(namespace) != os.readlink("/proc/self/ns/net"))
        self.inside = ["nsenter", f"--net={namespace}"]
        configure(f"link add name port{number} type veth peer name wire netns {keeper.pid}",
                  f"link set port{number} master switch up")
        configure("link set lo up", f"address add {self.address}/24 dev wire", "link set wire up", inside=self.inside)

    def _nft(self, *words, rules=None):
        return subprocess.check_output([*self.inside, "nft", *words], input=rules, text=True)

    def cut_off_from(self, others):
        """Packets vanish both ways, with no reset."""
        addresses = ", ".join(each.address for each in others)
        self._nft("--file", "-", rules=f"""table ip cut {{
            chain incoming {{ type filter hook input priority 0; ip saddr {{ {addresses} }} counter drop; }}
            chain outgoing {{ type filter hook postrouting priority 0; ip daddr {{ {addresses} }} counter drop; }}
        }}\n""")

    def heal(self):
        assert "packets 0 " not in self._nft("list", "table", "ip", "cut"), "the cut stopped nothing"
        self._nft("delete", "table", "ip", "cut")
