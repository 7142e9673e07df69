"""A server whose certificate is its own, as behind a company's proxy."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import openai
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from coursekit import CoursekitError, connect
from coursekit.connection.room import joining
from coursekit.connection.room.links import Link
from tests.connection.fakes import ask, send


def write_certificate(file):
    """Write a self-signed certificate for 127.0.0.1, and its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=made-up")
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    start = datetime.now(UTC) - timedelta(days=1)
    end = start + timedelta(days=2)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    certificate = builder.add_extension(hosts, critical=False).sign(
        key, hashes.SHA256()
    )

    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file.write_bytes(certificate.public_bytes(pem) + private)


@pytest.fixture
def secure(server, tmp_path, monkeypatch):
    """The settings for `server`, which now speaks TLS."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    write_certificate(tmp_path / "company.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "company.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return {"OPENAI_BASE_URL": server.url.replace("http", "https"), "OPENAI_MODEL": "m"}


def test_the_remedy_for_an_unknown_certificate_works(dotenv, secure):
    dotenv(**secure)
    client, model = connect()
    with pytest.raises(openai.APIConnectionError, match=r"SSL_CERT_FILE=.*\.env"):
        ask(client.with_options(max_retries=0), model)

    dotenv(**secure, SSL_CERT_FILE="company.pem")
    assert ask(*connect()).choices[0].message.content == "Hi"


def test_a_room_with_an_unknown_certificate_is_not_said_to_be_away(
    dotenv, secure, server, monkeypatch
):
    monkeypatch.delenv(joining.SWITCH, raising=False)
    server.replies = [send(201, {"token": "a-token", "name": "Ana", "model": "m"})]
    link = Link(secure["OPENAI_BASE_URL"], "abc123")
    with pytest.raises(CoursekitError, match="does not trust.*SSL_CERT_FILE="):
        joining.join(link, "Ana")

    dotenv(SSL_CERT_FILE="company.pem")
    joining.join(link, "Ana")

    dotenv()
    client, model = connect()
    with pytest.raises(openai.APIConnectionError, match="room.*does not trust"):
        ask(client.with_options(max_retries=0), model)


@pytest.mark.parametrize("file", ["missing.pem", ".env"])
def test_a_wrong_certificate_file_is_named(dotenv, secure, file):
    dotenv(**secure, SSL_CERT_FILE=file)
    with pytest.raises(CoursekitError, match=f"SSL_CERT_FILE names .*{file}"):
        connect()
