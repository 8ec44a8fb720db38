"""MySQL's own clusters, on loopback. Each can lose its writer to `kill -9`, and take it back."""

import contextlib
import os
import subprocess
import uuid
from pathlib import Path

import pymysql

from harness import PATIENCE, eventually, free_port, query, scratch

MARIADBD = "/usr/sbin/mariadbd"


class Member:
    def __init__(self, program):
        self.program, self.port, self.home = program, free_port(), scratch()
        self.process = None
        setup = ["mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db"] \
            if program == MARIADBD else [program, "--initialize-insecure"]
        subprocess.run([setup[0], *self._options(), *setup[1:]], check=True, capture_output=True)

    def _options(self):
        as_root = ["--user=root"] if os.geteuid() == 0 else []
        return ["--no-defaults", f"--datadir={self.home}/data", f"--tmpdir={self.home}", *as_root]

    def start(self, *arguments):
        with open(self.home / "log", "a") as log:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", self.program, *self._options(), "--bind-address=127.0.0.1",
                 f"--port={self.port}", f"--socket={self.home}/socket", f"--server-id={self.port}",
                 "--report-host=127.0.0.1", "--binlog-format=ROW", "--sync-binlog=1", "--loose-mysqlx=OFF", *arguments],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.wait_until(lambda: self.sql("SELECT 1"), 3 * PATIENCE)

    def wait_until(self, condition, seconds=PATIENCE):
        """A member drops its clients while it starts or its cluster changes, so only its death is a failure."""
        def holds():
            assert self.process.poll() is None, (self.home / "log").read_text()[-4000:]
            with contextlib.suppress(pymysql.Error):
                return condition()
        return eventually(holds, seconds)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def connect(self, database=None):
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", database=database, autocommit=True,
                               read_timeout=3 * PATIENCE, ssl_disabled=True, charset="utf8mb4")

    def sql(self, *statements):
        with self.connect() as session:
            return [query(session, statement) for statement in statements][-1]

    def status(self, name):
        return self.sql(f"SHOW GLOBAL STATUS LIKE '{name}'")[0][1]


class Cluster:
    def __init__(self, test, program, size):
        self.members = [Member(program) for _ in range(size)]
        self.writer = self.members[0]
        for member in self.members:
            test.addCleanup(member.kill)

    def others(self):
        return [member for member in self.members if member is not self.writer]


class Galera(Cluster):
    """Every member takes writes, and they take turns at being killed."""

    def __init__(self, test):
        super().__init__(test, MARIADBD, 3)
        self.group_ports = {member: free_port() for member in self.members}
        self._join(self.writer, "--wsrep-new-cluster")
        for member in self.others():
            self._join(member)

    def _join(self, member, *arguments):
        peers = ",".join(f"127.0.0.1:{port}" for port in self.group_ports.values())
        member.start("--wsrep-on", "--wsrep-provider=/usr/lib/galera/libgalera_smm.so", "--innodb-autoinc-lock-mode=2",
                     f"--wsrep-cluster-address=gcomm://{peers}", "--wsrep-node-address=127.0.0.1",
                     f"--wsrep-node-name={member.port}", f"--wsrep-sst-receive-address=127.0.0.1:{free_port()}",
                     f"--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{self.group_ports[member]};"
                     f"ist.recv_addr=127.0.0.1:{free_port()};gcache.size=16M", *arguments)
        member.wait_until(lambda: member.status("wsrep_local_state_comment") == "Synced")

    def fail_over(self):
        lost = self.writer
        lost.kill()
        self.writer = self.members[(self.members.index(lost) + 1) % 3]
        self.writer.wait_until(lambda: self.writer.status("wsrep_cluster_size") == "2")
        return lost

    def take_back(self, member):
        self._join(member)


class GroupReplication(Cluster):
    """The group elects its primary. A member restarts writable, as it does by default."""

    def __init__(self, test):
        super().__init__(test, str(Path(os.environ["BURSAR_MYSQLD"]).resolve()), 3)
        self.name = uuid.uuid4()
        self._join(self.writer, "SET GLOBAL group_replication_bootstrap_group = ON")
        self.writer.sql("SET GLOBAL group_replication_bootstrap_group = OFF")
        for member in self.others():
            self._join(member)

    def _join(self, member, *statements):
        group = {"group_name": self.name, "start_on_boot": "OFF", "communication_stack": "MYSQL",
                 "local_address": f"127.0.0.1:{member.port}", "member_expel_timeout": 0,
                 "group_seeds": ",".join(f"127.0.0.1:{each.port}" for each in self.members)}
        member.start("--gtid-mode=ON", "--enforce-gtid-consistency", "--plugin-load-add=group_replication.so",
                     "--relay-log=relay", *[f"--group_replication_{name}={value}" for name, value in group.items()])
        member.sql(*statements, "START GROUP_REPLICATION USER = 'root'")
        member.wait_until(lambda: member.port in self._online(member), 3 * PATIENCE)

    @staticmethod
    def _online(asked):
        return dict(asked.sql("SELECT member_port, member_role FROM performance_schema.replication_group_members "
                              "WHERE member_state = 'ONLINE'"))

    def fail_over(self):
        lost, survivors = self.writer, self.others()
        lost.kill()
        self.writer = survivors[0].wait_until(lambda: next(
            (member for member in survivors if self._online(member).get(member.port) == "PRIMARY"), None))
        return lost

    def take_back(self, member):
        self._join(member)


class SemiSynchronousPair(Cluster):
    """With the settings of docs/operations/clusters.md. The primary waits for its replica for as long as it takes."""

    def __init__(self, test):
        super().__init__(test, MARIADBD, 2)
        self._start(self.writer)
        self._follow(self.members[1])
        self._promote()

    @staticmethod
    def _start(member):
        # As a replica, it drops at its start what it had logged and not committed.
        member.start("--log-bin=binlog", "--log-slave-updates", "--relay-log=relay", "--read-only",
                     "--skip-slave-start", "--init-rpl-role=SLAVE", "--rpl-semi-sync-slave-enabled",
                     "--gtid-strict-mode",
                     "--rpl-semi-sync-master-wait-point=AFTER_SYNC", "--rpl-semi-sync-master-timeout=4294967295")

    def _follow(self, member):
        self._start(member)
        member.sql(f"CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {self.writer.port}, "
                   "MASTER_USER = 'root', MASTER_DEMOTE_TO_SLAVE = 1", "START SLAVE")

    def _promote(self):
        self.writer.sql("STOP SLAVE", "RESET SLAVE ALL", "SET GLOBAL rpl_semi_sync_master_enabled = ON",
                        "SET GLOBAL read_only = OFF")

    def _replica_status(self):
        with self.writer.connect() as session, session.cursor(pymysql.cursors.DictCursor) as cursor:
            cursor.execute("SHOW SLAVE STATUS")
            return cursor.fetchone()

    def fail_over(self):
        lost = self.writer
        lost.kill()
        [self.writer] = self.others()
        self.writer.wait_until(lambda: self._replica_status()["Slave_IO_Running"] != "Yes")
        received = self._replica_status()["Gtid_IO_Pos"]
        assert self.writer.sql(f"SELECT MASTER_GTID_WAIT('{received}', {PATIENCE})") == [(0,)], self._replica_status()
        self._promote()
        self._follow(lost)
        return lost

    def take_back(self, member):
        self.writer.wait_until(lambda: self.writer.status("Rpl_semi_sync_master_clients") == "1")
