use semel_security::tls::{Identity, Material, Trust};

use crate::workshop::Workshop;

fn load(shop: &Workshop, password: Option<&str>) -> Result<String, String> {
    let identity = shop.read("store").and_then(|store| Identity::load(&store, None, password));
    identity.map(|identity| identity.subject).map_err(|error| error.to_string())
}

#[test]
fn every_usual_encryption_opens_with_its_password_only() {
    let shop = Workshop::new();
    let pem = |how| format!("openssl pkcs8 -topk8 {how} -in ca.key -passout pass:sesame | cat - ca.crt > store");
    let pkcs12 = |how| format!("openssl pkcs12 -export {how} -inkey ca.key -in ca.crt -passout pass:sesame -out store");
    let old = "-keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1";
    for script in [pem("-v2 aes-256-cbc"), pem("-v2 des3"), pem("-v1 PBE-SHA1-3DES"), pkcs12(""), pkcs12(old)] {
        shop.run(&script);
        assert_eq!(load(&shop, Some("sesame")), Ok("CN=ca".into()), "{script}");
        assert!(load(&shop, Some("barley")).unwrap_err().contains("cannot be decrypted"), "{script}");
        assert!(load(&shop, None).unwrap_err().contains("no password"), "{script}");
    }
}

#[test]
fn pem_is_read_as_files_and_variables_leave_it() {
    let shop = Workshop::new();
    shop.run("openssl req -x509 -newkey rsa:2048 -nodes -keyout rsa.key -out rsa.crt -subj /CN=ca");
    shop.run(
        "openssl ec -in ca.key | cat - ca.crt > sec1; openssl rsa -traditional -in rsa.key | cat rsa.crt - > pkcs1",
    );
    for pem in [shop.text("ca.key") + &shop.text("ca.crt"), shop.text("sec1"), shop.text("pkcs1")] {
        for line_break in ["\r\n", " ", "", "\\n"] {
            let text = format!("\u{feff}0 Bag Attributes\n{}", pem.replace('\n', line_break));
            assert_eq!(Identity::load(&Material::inline("key", &text), None, None).unwrap().subject, "CN=ca");
        }
    }
}

#[test]
fn a_trust_store_may_be_pkcs12_or_one_bare_certificate() {
    let shop = Workshop::new();
    shop.run("openssl pkcs12 -export -nokeys -in ca.crt -passout pass:sesame -out store");
    Trust::load(&shop.read("store").unwrap(), Some("sesame")).unwrap();
    shop.run("openssl x509 -in ca.crt -outform der -out store");
    Trust::load(&shop.read("store").unwrap(), None).unwrap();
    let error = Trust::load(&shop.read("ca.key").unwrap(), None).unwrap_err();
    assert!(error.to_string().ends_with("ca.key holds no certificate"), "{error}");
}

#[test]
fn what_cannot_be_used_is_named_with_its_cause() {
    let shop = Workshop::new();
    shop.self_signed("other", "/CN=other", "");
    for (script, cause) in [
        ("true", "store cannot be read"),
        (r"printf '\376\355\376\355\0\0\0\2' > store", "keytool -importkeystore -srckeystore /"),
        ("echo hello > store", "neither PEM nor PKCS12"),
        ("cp ca.crt store", "no private key"),
        ("cp ca.key store", "holds no certificate"),
        ("cat ca.key other.crt > store", "belongs to the private key"),
        ("cat ca.key ca.crt | head -n 8 > store", "cut off"),
        ("openssl ec -aes128 -in ca.key -passout pass:sesame -out store", "openssl pkcs8 -topk8"),
        ("openssl genrsa 1024 | cat - ca.crt > store", "RSA of 2048"),
        (
            "openssl pkcs12 -export -inkey ca.key -in ca.crt -passout pass:sesame | head -c 300 > store",
            "Export it again",
        ),
        ("truncate -s 9M store", "no key store"),
    ] {
        shop.run(script);
        let error = load(&shop, Some("sesame")).unwrap_err();
        assert!(error.contains(cause) && !error.contains("sesame"), "{script}: {error}");
    }
}
