"""Key stores from the JDK's keytool, and the settings of a listener that uses them."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.network import HOST

PASSWORD = "store-password"
QUICK_START = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")


def keytool(*words: str | Path, stdin: bytes = b"") -> None:
    subprocess.run(["keytool", *QUICK_START, *words], input=stdin, capture_output=True, check=True)


@dataclass(frozen=True)
class KeyStore:
    """One key and its self-signed certificate. Java also takes the file as a trust store."""

    path: Path

    def create(self, subject: str = "CN=broker", kind: str = "PKCS12") -> "KeyStore":
        store = ("-keystore", self.path, "-storetype", kind, "-storepass", PASSWORD)
        key = ("-keyalg", "RSA", "-keypass", PASSWORD, "-dname", subject, "-ext", f"san=ip:{HOST}")
        keytool("-genkeypair", *store, *key)
        return self

    def trust_store(self, path: Path) -> "KeyStore":
        """Another file, with the certificate alone."""
        certificate = ("-file", path.with_suffix(".der"), "-storepass", PASSWORD)
        keytool("-exportcert", "-keystore", self.path, *certificate)
        keytool("-importcert", "-noprompt", "-keystore", path, *certificate)
        return KeyStore(path)

    @property
    def as_own(self) -> dict[str, str]:
        return {"ssl.keystore.location": str(self.path), "ssl.keystore.password": PASSWORD}

    @property
    def as_trusted(self) -> dict[str, str]:
        return {"ssl.truststore.location": str(self.path), "ssl.truststore.password": PASSWORD}


def secure_listener(protocol: str) -> dict[str, str]:
    """With this setting, a broker also listens at its address `secure`."""
    protocols = f"SECURE:{protocol},PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"
    return {"listener.security.protocol.map": protocols}
