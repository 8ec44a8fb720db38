"""The containers of deploy/kubernetes.yaml, with its own arguments and probes. tests/packaging/container runs it."""

import contextlib
import json
import os
import shutil
import signal
import ssl
import subprocess
import unittest
import urllib.error
import urllib.request
from pathlib import Path

import yaml

from gateway import TOKEN
from harness import DRAW_KEY, PATIENCE, ROOT, Server, eventually, is_listening, make_certificate, scratch

BUILDAH = os.environ["BURSAR_BUILDAH"].split()
JOB, DEPLOYMENT, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
MIGRATE, GATEWAY = (each["spec"]["template"]["spec"]["containers"][0] for each in (JOB, DEPLOYMENT))


def descendants_of(pid):
    children = list(map(int, subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()))
    return children + [each for child in children for each in descendants_of(child)]


class Container(unittest.TestCase):
    def setUp(self):
        self.authority, self.tls = make_certificate("authority"), scratch()
        for name, made in zip(("tls.crt", "tls.key"), make_certificate("127.0.0.1", self.authority)):
            shutil.copyfile(made, self.tls / name)
        self.tls.chmod(0o755)
        self.secret = {"BURSAR_DB": f"mysql://root@127.0.0.1:{Server().port}/game", "BURSAR_HTTP_TOKEN": TOKEN,
                       "BURSAR_DRAW_KEY": DRAW_KEY}
        self.image = json.loads(subprocess.check_output([*BUILDAH, "inspect", GATEWAY["image"]]))["OCIv1"]["config"]

    def command(self, *arguments):
        name = subprocess.check_output([*BUILDAH, "from", "--pull-never", GATEWAY["image"]], text=True).strip()
        return [*BUILDAH, "run", *(f"--env={key}={value}" for key, value in self.secret.items()),
                f"--volume={self.tls}:/tls:ro", name, "--", *self.image["Entrypoint"], *arguments]

    def call(self, path, body=None):
        request = urllib.request.Request(f"https://127.0.0.1:8443{path}", body and json.dumps(body).encode(),
                                         {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": path})
        secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.authority[0]))
        try:
            return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({}), secure).open(request))
        except urllib.error.HTTPError as reply:
            return json.load(reply)

    def test_from_the_job_to_a_purchase_and_a_stop(self):
        for arguments in (MIGRATE["args"], ["catalog", "publish", "/usr/share/bursar/catalog.toml"], ["doctor"]):
            subprocess.run(self.command(*arguments), check=True)
        runner = subprocess.Popen(self.command(*GATEWAY["args"]))
        self.addCleanup(runner.kill)
        eventually(lambda: is_listening(8443))
        [gateway] = [pid for pid in descendants_of(runner.pid) if Path(f"/proc/{pid}/comm").read_text() == "bursar\n"]
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(os.kill, gateway, signal.SIGKILL)
            self.assertEqual(Path(f"/proc/{gateway}").stat().st_uid, 10001)
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                self.assertEqual(self.call(GATEWAY[probe]["httpGet"]["path"]), {"status": "ok"})
            self.call("/v1/accounts/mira/grant", {"assets": {"gold": 1000}})
            os.kill(gateway, signal.SIGTERM)
            eventually(lambda: self.call("/readyz").get("error") == "stopping")
            bought = self.call("/v1/accounts/mira/purchase", {"offer": "sword"})
            self.assertEqual(bought["balances"], {"gold": 300, "sword": 1})
            self.assertEqual(runner.wait(PATIENCE), 0)
            on_failure.pop_all()
