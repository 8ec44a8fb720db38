"""MySQL's own clusters, with each member on a host of its own. Each can lose its writer, and take it back."""

import contextlib
import os
import subprocess
import uuid
from pathlib import Path

import pymysql

from harness import PATIENCE, eventually, free_port, query, scratch
from network import Host

MARIADBD = "/usr/sbin/mariadbd"


class Member:
    def __init__(self, program, host):
        self.program, self.host, self.port, self.home = program, host, free_port(), scratch()
        self.address, self.place = host.address, f"{host.address}:{self.port}"
        self.process = None
        setup = ["mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db"] \
            if program == MARIADBD else [program, "--initialize-insecure"]
        subprocess.run([setup[0], *self._options(), *setup[1:]], check=True, capture_output=True)
        # Outside the binary log, so that the members don't differ.
        (self.home / "first.sql").write_text("SET sql_log_bin = 0;\n"
                                             "CREATE USER root@'%';\nGRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;\n"
                                             "SHUTDOWN;\n")
        subprocess.run([program, *self._options(), "--skip-networking", f"--socket={self.home}/socket",
                        "--loose-mysqlx=OFF", f"--init-file={self.home}/first.sql"], check=True, capture_output=True)

    def _options(self):
        as_root = ["--user=root"] if os.geteuid() == 0 else []
        return ["--no-defaults", f"--datadir={self.home}/data", f"--tmpdir={self.home}", *as_root]

    def start(self, *arguments):
        with open(self.home / "log", "a") as log:
            self.process = subprocess.Popen(
                [*self.host.inside, "setpriv", "--pdeathsig", "KILL", self.program, *self._options(),
                 f"--bind-address={self.address}", f"--port={self.port}", f"--socket={self.home}/socket",
                 f"--server-id={self.port}", f"--report-host={self.address}", "--skip-name-resolve",
                 "--binlog-format=ROW", "--sync-binlog=1", "--loose-mysqlx=OFF", *arguments],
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
        return pymysql.connect(host=self.address, port=self.port, user="root", database=database, autocommit=True,
                               read_timeout=3 * PATIENCE, ssl_disabled=True, charset="utf8mb4")

    def sql(self, *statements):
        with self.connect() as session:
            return [query(session, statement) for statement in statements][-1]

    def status(self, name):
        return self.sql(f"SHOW GLOBAL STATUS LIKE '{name}'")[0][1]


class Cluster:
    def __init__(self, test, program, size):
        self.members = [Member(program, Host(test)) for _ in range(size)]
        self.writer = self.members[0]
        for member in self.members:
            test.addCleanup(member.kill)

    def others(self):
        return [member for member in self.members if member is not self.writer]

    def kill_writer(self):
        lost = self.writer
        lost.kill()
        self.fail_over()
        return lost

    def cut_off_writer(self):
        """It keeps running, and its host's engines can still reach it."""
        lost = self.writer
        lost.host.cut_off_from([each.host for each in self.others()])
        self.fail_over()
        return lost


class Galera(Cluster):
    """Every member takes writes, and they take turns at being lost."""

    def __init__(self, test):
        super().__init__(test, MARIADBD, 3)
        self.group_ports = {member: free_port() for member in self.members}
        self._join(self.writer, "--wsrep-new-cluster")
        for member in self.others():
            self._join(member)

    def _join(self, member, *arguments):
        peers = ",".join(f"{each.address}:{port}" for each, port in self.group_ports.items())
        member.start("--wsrep-on", "--wsrep-provider=/usr/lib/galera/libgalera_smm.so", "--innodb-autoinc-lock-mode=2",
                     f"--wsrep-cluster-address=gcomm://{peers}", f"--wsrep-node-address={member.address}",
                     f"--wsrep-node-name={member.port}",
                     f"--wsrep-sst-receive-address={member.address}:{free_port()}",
                     f"--wsrep-provider-options=gmcast.listen_addr=tcp://{member.address}:"
                     f"{self.group_ports[member]};"
                     f"ist.recv_addr={member.address}:{free_port()}", *arguments)
        member.wait_until(lambda: member.status("wsrep_local_state_comment") == "Synced")

    def fail_over(self):
        self.writer = self.members[(self.members.index(self.writer) + 1) % 3]
        self.writer.wait_until(lambda: self.writer.status("wsrep_cluster_size") == "2")

    def take_back(self, member):
        self._join(member)

    def reunite(self, member):
        member.wait_until(lambda: member.status("wsrep_cluster_size") == "3"
                          and member.status("wsrep_local_state_comment") == "Synced", 3 * PATIENCE)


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
                 "local_address": member.place, "member_expel_timeout": 0,
                 "group_seeds": ",".join(each.place for each in self.members)}
        member.start("--gtid-mode=ON", "--enforce-gtid-consistency", "--plugin-load-add=group_replication.so",
                     "--relay-log=relay", *[f"--group_replication_{name}={value}" for name, value in group.items()])
        member.sql(*statements, "START GROUP_REPLICATION USER = 'root'")
        member.wait_until(lambda: member.port in self._online(member), 3 * PATIENCE)

    @staticmethod
    def _online(asked):
        return dict(asked.sql("SELECT member_port, member_role FROM performance_schema.replication_group_members "
                              "WHERE member_state = 'ONLINE'"))

    def fail_over(self):
        survivors = self.others()
        self.writer = survivors[0].wait_until(lambda: next(
            (member for member in survivors if self._online(member).get(member.port) == "PRIMARY"), None))

    def take_back(self, member):
        self._join(member)

    def reunite(self, member):
        """It learns that it was expelled, rolls back what it couldn't commit, and joins again by itself."""
        self.writer.wait_until(lambda: member.port in self._online(self.writer), 10 * PATIENCE)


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
        member.sql(f"CHANGE MASTER TO MASTER_HOST = '{self.writer.address}', MASTER_PORT = {self.writer.port}, "
                   "MASTER_USER = 'root', MASTER_DEMOTE_TO_SLAVE = 1", "START SLAVE")

    def _promote(self):
        self.writer.sql("STOP SLAVE", "RESET SLAVE ALL", "SET GLOBAL rpl_semi_sync_master_enabled = ON",
                        "SET GLOBAL read_only = OFF")

    def _replica_status(self):
        with self.writer.connect() as session, session.cursor(pymysql.cursors.DictCursor) as cursor:
            cursor.execute("SHOW SLAVE STATUS")
            return cursor.fetchone()

    def fail_over(self):
        lost, [self.writer] = self.writer, self.others()
        self.writer.wait_until(lambda: self._replica_status()["Slave_IO_Running"] != "Yes")
        received = self._replica_status()["Gtid_IO_Pos"]
        assert self.writer.sql(f"SELECT MASTER_GTID_WAIT('{received}', {PATIENCE})") == [(0,)], self._replica_status()
        self._promote()
        self._follow(lost)

    def take_back(self, member):
        self.writer.wait_until(lambda: self.writer.status("Rpl_semi_sync_master_clients") == "1")
