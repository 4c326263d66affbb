use semel_security::sasl::{Client, Credential, Error, Hash, Mechanism, new_salt, plain, scram::Claim};

const USER: &str = "a=2C,ü";

fn stored(hash: Hash, iterations: u32) -> Credential {
    Credential::from_password(hash, new_salt(), iterations, "sesame")
}

fn log_in(password: &str, credential: Credential) -> Result<(), Error> {
    let (mut client, claim) = Client::start(Mechanism::Scram(credential.hash), USER, password);
    let challenge = Claim::parse(&claim)?.challenge(credential);
    assert_eq!(challenge.user(), USER);
    let last = challenge.verify(&client.step(&challenge.token())?.unwrap())?;
    client.step(&last).map(|more| assert_eq!(more, None))
}

#[test]
fn each_side_needs_the_password() {
    for credential in Hash::ALL.map(|hash| stored(hash, 4096)) {
        assert_eq!(log_in("sesame", credential.clone()), Ok(()));
        assert_eq!(log_in("barley", credential.clone()), Err(Error::WrongCredentials));
        assert_eq!(log_in("sesame", credential.decoy_for(USER, b"seed")), Err(Error::WrongCredentials));
        assert!(credential.accepts("sesame") && !credential.accepts("barley"));
        assert_eq!(log_in("sesame", Credential { server_key: vec![1], ..credential }), Err(Error::UnprovenServer));
    }
    assert_eq!(log_in("sesame", stored(Hash::Sha256, 1)), Err(Error::Iterations));
}

#[test]
fn a_proof_is_good_for_its_own_challenge_only() {
    let credential = stored(Hash::Sha256, 4096);
    let (mut client, claim) = Client::start(Mechanism::Scram(Hash::Sha256), USER, "sesame");
    let [first, second] = [(); 2].map(|()| Claim::parse(&claim).unwrap().challenge(credential.clone()));
    let proof = client.step(&first.token()).unwrap().unwrap();
    assert!(first.verify(&proof).is_ok() && second.verify(&proof).is_err());
    assert!((0..proof.len()).all(|length| first.verify(&proof[..length]).is_err()));
}

#[test]
fn a_decoy_is_steady_and_looks_like_a_user() {
    let real = stored(Hash::Sha256, 5000);
    let [ada, again, bob] = ["ada", "ada", "bob"].map(|user| real.decoy_for(user, b"seed"));
    assert_ne!(ada.salt, real.decoy_for("ada", b"other").salt);
    assert!(ada.salt == again.salt && ada.salt != bob.salt && ada.salt.iter().all(u8::is_ascii_alphanumeric));
    assert_eq!((ada.salt.len(), ada.iterations), (real.salt.len(), 5000));
}

#[test]
fn bad_first_tokens_are_refused() {
    for (token, error) in [
        ("", Error::Malformed),
        ("p=tls-unique,,n=ada,r=1", Error::Malformed),
        ("n,,m=x,n=ada,r=1", Error::Malformed),
        ("n,,n=a=b,r=1", Error::Malformed),
        ("n,,n=ada,r=", Error::Malformed),
        ("n,a=bob,n=ada,r=1", Error::OtherIdentity),
        ("n,,n=ada,r=1,tokenauth=true", Error::DelegationToken),
    ] {
        assert_eq!(Claim::parse(token.as_bytes()).err(), Some(error), "{token}");
    }
    assert_eq!(plain::parse(&Client::start(Mechanism::Plain, "ada", "sesame").1), Ok(("ada", "sesame")));
    assert_eq!(plain::parse(b"bob\0ada\0sesame"), Err(Error::OtherIdentity));
    assert_eq!(plain::parse(b"\0ada\0"), Err(Error::WrongCredentials));
    assert_eq!(plain::parse(b"\0ada\0sesame\0"), Err(Error::Malformed));
}
