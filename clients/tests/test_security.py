"""Java's client and keytool's files, against listeners with TLS and SASL."""

import re
import shlex

import pytest

from harness.brokers import BrokerError, Semel
from harness.keys import PASSWORD, KeyStore, keytool, secure_listener
from kafka_tools import Tools

SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required"
AUTHORIZER = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return KeyStore(tmp_path_factory.mktemp("keys") / "broker.p12").create()


def command_config(path, settings):
    path.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return f"--command-config {path}"


def test_a_scram_user_writes_through_many_logins(broker_kind, settings, keys, tmp_path, topic):
    own = keys.as_own | secure_listener("SASL_SSL")
    own |= {
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.secure.scram-sha-512.sasl.jaas.config": f"{SCRAM};",
        "connections.max.reauth.ms": "1500",
    }

    def login(password):
        client = {"security.protocol": "SASL_SSL", "sasl.mechanism": "SCRAM-SHA-512"}
        client["sasl.jaas.config"] = f'{SCRAM} username="ada" password="{password}";'
        return command_config(tmp_path / password, client | keys.as_trusted)

    with (
        broker_kind(tmp_path / "broker", settings | own) as broker,
        Tools(broker.bootstrap) as plain,
        Tools(broker.secure) as secure,
    ):
        broker.start()
        plain("configs --alter --user ada --add-config SCRAM-SHA-512=[password=sesame]")
        plain(f"topics --create --topic {topic}")
        assert "SCRAM-SHA-512=iterations=4096" in plain("configs --describe --entity-type users")
        assert "invalid credentials" in secure.failure(f"topics --list {login('barley')}")

        load = "--num-records 200 --throughput 50 --record-size 30000"
        secure(f"producer-perf-test --topic {topic} {load} {login('sesame')}")

        assert secure(f"get-offsets --topic {topic} {login('sesame')}").split() == [
            f"{topic}:0:200"
        ]


def test_a_certificate_names_the_principal_as_in_java(broker_kind, settings, keys, tmp_path):
    subject = r"CN=Ada \#1, EMAILADDRESS=a@b, O=Shop\, Inc., C=DE"
    printed = r"CN=Ada \#1,1.2.840.113549.1.9.1=#1603614062,O=Shop\, Inc.,C=DE"
    ada = KeyStore(tmp_path / "ada.p12").create(subject)
    own = keys.as_own | ada.trust_store(tmp_path / "trusted.p12").as_trusted
    own |= secure_listener("SSL") | {"ssl.client.auth": "required"}
    # Kafka's harness writes a properties file, in which a backslash is doubled.
    listed = printed if broker_kind is Semel else printed.replace("\\", "\\\\")
    own |= {"authorizer.class.name": AUTHORIZER, "super.users": f"User:ANONYMOUS;User:{listed}"}
    anonymous = {"security.protocol": "SSL"} | keys.as_trusted

    with (
        broker_kind(tmp_path / "broker", settings | own) as broker,
        Tools(broker.bootstrap) as plain,
        Tools(broker.secure) as secure,
    ):
        broker.start()
        plain("configs --alter --user bob --add-config SCRAM-SHA-256=[password=x]")
        describe = "configs --describe --entity-type users"
        assert "'bob'" in secure(
            f"{describe} {command_config(tmp_path / 'ada', anonymous | ada.as_own)}"
        )
        refusal = secure.failure(f"{describe} {command_config(tmp_path / 'nobody', anonymous)}")
        assert "SslAuthenticationException" in refusal


def test_the_command_that_semel_gives_for_jks_works(broker_kind, tmp_path):
    if broker_kind is not Semel:
        pytest.skip("Kafka reads JKS")
    old = KeyStore(tmp_path / "broker.jks").create(kind="JKS")
    with (
        Semel(tmp_path / "old", old.as_own | secure_listener("SSL")) as broker,
        pytest.raises(BrokerError, match="keytool") as refusal,
    ):
        broker.start()

    words = shlex.split(re.findall(r"keytool (.*PKCS12)", str(refusal.value))[0])
    keytool(*words, stdin=f"{PASSWORD}\n".encode() * 3)

    new = KeyStore(tmp_path / "broker.jks.p12")
    with (
        Semel(tmp_path / "new", new.as_own | secure_listener("SSL")) as broker,
        Tools(broker.secure) as secure,
    ):
        broker.start()
        client = command_config(tmp_path / "client", {"security.protocol": "SSL"} | old.as_trusted)
        assert broker.secure in secure(f"broker-api-versions {client}")
