//! librdkafka, and so OpenSSL, against each kind of listener and each form of key.

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use super::*;

/// Commits records, and reads them back.
fn round_trip(broker: &Semel, settings: &[(&str, &str)]) {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", secure_address(broker));
    config.extend(settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
    let (topic, values) = (broker.partition().topic, Vec::from_iter((0..20).map(|n| n.to_string().repeat(10_000))));
    let producer: BaseProducer = config.clone().set("transactional.id", &topic).create().unwrap();
    producer.init_transactions(PATIENCE).and_then(|()| producer.begin_transaction()).unwrap();
    values.iter().for_each(|value| producer.send(BaseRecord::<(), _>::to(&topic).payload(value)).unwrap());
    producer.commit_transaction(PATIENCE).unwrap();

    let consumer: BaseConsumer = config.set("group.id", &topic).set("fetch.wait.max.ms", "10").create().unwrap();
    let mut assignment = TopicPartitionList::new();
    assignment.add_partition_offset(&topic, 0, Offset::Beginning).unwrap();
    consumer.assign(&assignment).unwrap();
    for value in values {
        assert!(consumer.poll(PATIENCE).unwrap().unwrap().payload() == Some(value.as_bytes()));
    }
}

#[test]
fn mutual_tls_from_pkcs12() {
    let authority = Authority::new();
    authority.run(
        "openssl pkcs12 -export -in broker.pem -certfile ca.crt -passout pass:sesame -out keys
         openssl pkcs12 -export -nokeys -in ca.crt -passout pass:barley -out trusted
         openssl req -newkey rsa:2048 -nodes -keyout ada.key -subj /CN=ada |
             openssl x509 -req -CA ca.crt -CAkey ca.key -set_serial 8 -out ada.crt",
    );
    let [keys, trusted, ca, key, certificate] =
        ["keys", "trusted", "ca.crt", "ada.key", "ada.crt"].map(|it| authority.path(it));
    for version in ["TLSv1.2", "TLSv1.3"] {
        let broker = (with_listener("SSL").set("ssl.client.auth=required"))
            .set(&format!("ssl.enabled.protocols={version}"))
            .set(&format!("ssl.keystore.location={keys}"))
            .set("ssl.keystore.password=sesame")
            .set(&format!("ssl.truststore.location={trusted}"))
            .set("ssl.truststore.password=barley")
            .start();
        let own = [("ssl.key.location", &*key), ("ssl.certificate.location", &certificate)];
        round_trip(&broker, &[[("security.protocol", "ssl"), ("ssl.ca.location", &ca)], own].concat());
    }
}

#[test]
fn every_mechanism_over_tls_from_an_encrypted_inline_key() {
    let authority = Authority::new();
    authority.run("openssl pkcs8 -topk8 -in broker.key -passout pass:barley -out locked");
    let broker = (with_listener("SASL_SSL").set(ALL_MECHANISMS).set("ssl.keystore.type=PEM"))
        .set(&format!("listener.name.secure.ssl.keystore.key={}", authority.text("locked").replace('\n', " ")))
        .set(&format!("ssl.keystore.certificate.chain={}", authority.text("broker.crt")))
        .set("ssl.key.password=barley")
        .start();
    broker.add_user("a=b,c", "sesäme");
    let ca = authority.path("ca.crt");
    for mechanism in ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] {
        let login = [("sasl.mechanism", mechanism), ("sasl.username", "a=b,c"), ("sasl.password", "sesäme")];
        round_trip(&broker, &[&[("security.protocol", "sasl_ssl"), ("ssl.ca.location", &ca)], &login[..]].concat());
    }
}
