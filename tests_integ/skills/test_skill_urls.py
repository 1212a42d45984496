import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from strands import AgentSkills, Skill

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/SKILL.md" else 404)
        self.end_headers()
        self.wfile.write("---\r\nname: menu\r\ndescription: Café\r\n---\r\nBody".encode("utf-8-sig"))


@pytest.fixture
def site(tmp_path, monkeypatch):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{request} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("urllib.request._opener", None)  # It remembers the certificates of its first use.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_skill_is_downloaded_and_a_dead_link_is_reported(site, caplog):
    plugin = AgentSkills([f"{site}/gone", f"{site}/SKILL.md"])
    assert plugin.get_available_skills() == [Skill("menu", "Café", "Body")]
    assert "404" in caplog.text
    with pytest.raises(RuntimeError, match="404"):
        Skill.from_url(f"{site}/gone")
