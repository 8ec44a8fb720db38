"""A running gateway. Each reply is held against docs/openapi.yaml."""

import hashlib
import http.client
import json
import re
import urllib.parse

import jsonschema
import yaml

from harness import ROOT, DatabaseTest, eventually, numbers

API = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())
TOKEN = "a-secret-that-is-long-enough"


def conform(value, schema):
    jsonschema.Draft202012Validator(schema | {"components": API["components"]}).validate(value)


def resolved(node):
    return API["components"]["responses"][node["$ref"].split("/")[-1]] if "$ref" in node else node


def token_entry(name, secret, ops, most=""):
    digest = hashlib.sha256(secret.encode()).hexdigest()
    return f'[tokens.{name}]\nsha256 = "{digest}"\nops = {ops!r}\n' + (most and f"max = {most}\n")


class GatewayTest(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.serve(self.url)

    def serve(self, url, *words):
        self.listen(self.start("serve", "--http", "0", "--db", url, *words, env={"BURSAR_HTTP_TOKEN": TOKEN}))

    def listen(self, gateway):
        self.gateway = gateway
        self.port = int(eventually(lambda: re.search(r"HTTP listening on 127.0.0.1:(\d+)", self.gateway.log()))[1])

    def call(self, method, path, body=None, port=None, **headers):
        """Returns the status, the body and the headers."""
        link = http.client.HTTPConnection("127.0.0.1", port or self.port, timeout=30)
        link.request(method, path, None if body is None else json.dumps(body),
                     {"Authorization": f"Bearer {TOKEN}"} | headers)
        reply = link.getresponse()
        result = json.load(reply)
        link.close()
        template = re.sub(r"^/v1/accounts/[^/]+", "/v1/accounts/{account}", path.split("?")[0])
        if operation := API["paths"].get(template, {}).get(method.lower()):
            response = resolved(operation["responses"][str(reply.status)])
            conform(result, response["content"]["application/json"]["schema"])
            if body is not None and reply.status == 200:
                conform(body, operation["requestBody"]["content"]["application/json"]["schema"])
        return reply.status, result, reply.headers

    def post(self, op, body, key=None, account="mira", **headers):
        return self.call("POST", f"/v1/accounts/{urllib.parse.quote(account, safe='')}/{op}", body,
                         **{"Idempotency-Key": key or f"http-{next(numbers)}"}, **headers)
