"""A real Prometheus, with the settings that the manual gives."""

import json
import subprocess

from service.outside import manual_block
from service.peers import fetch
from support import build

ALERTS = build.SOURCE / "src/packaging/alerts.yml"


class Prometheus:
    def __init__(self, folder, address, target):
        self.address = address
        (folder / "prometheus.yml").write_text(
            "global: {scrape_interval: 1s}\n" + manual_block("yaml")
            .replace("/usr/share/memcounter/alerts.yml", str(ALERTS))
            .replace("127.0.0.1:11712", "%s:%d" % target))
        self._process = subprocess.Popen(
            ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
             "--web.listen-address=%s:%d" % address], cwd=folder)

    def query(self, metric):
        """Its series; empty until it has been scraped."""
        assert self._process.poll() is None
        try:
            response = fetch(self.address, f"/api/v1/query?query={metric}")
        except ConnectionRefusedError:
            return []
        return json.loads(response.text)["data"]["result"] if response.status == 200 else []

    def close(self):
        self._process.kill()
        self._process.wait()
