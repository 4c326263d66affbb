//! Making, listing and deleting users.

use security::sasl::Hash::{Sha256, Sha512};
use security::sasl::Mechanism::{self, Plain, Scram};
use wire::messages::alter_user_scram_credentials::ScramCredentialUpsertion as Upsertion;

use super::*;

fn logged_in(broker: &Semel, mechanism: Mechanism, user: &str, password: &str) -> Option<Client> {
    let client = Client::of_semel(&secure_address(broker));
    client.log_in(mechanism, user, password).ok().map(|_| client)
}

#[test]
fn users_and_their_deletion_outlast_crashes_and_checkpoints() {
    let mut broker = with_listener("SASL_PLAINTEXT").set(ALL_MECHANISMS).start();
    assert!(logged_in(&broker, Scram(Sha256), "ada", "former").is_none());
    await_log(&broker, "Make the first with semel.bootstrap.user");
    broker.add_user("ada", "former");
    broker.add_user("bob", "sesame");
    broker.flush_journal();
    broker.alter_user(&[("ada", Sha256)], &[upsertion("ada", Sha512, "sesame")]).unwrap();
    broker.alter_user(&[("bob", Sha256), ("bob", Sha512)], &[]).unwrap();
    broker.kill_and_resume();

    assert_eq!(broker.users(&[]), Ok(vec![("ada".into(), Ok(vec![Sha512.code()]))]));
    let admitted = |user, password| Mechanism::ALL.map(|it| logged_in(&broker, it, user, password).is_some());
    assert_eq!(admitted("ada", "sesame"), [true, false, true]);
    assert_eq!([admitted("ada", "former"), admitted("bob", "sesame")], [[false; 3]; 2]);
}

#[test]
fn the_bootstrap_user_makes_the_others_until_a_stored_one_takes_its_name() {
    let launcher = with_listener("SASL_PLAINTEXT").set(ALL_MECHANISMS).set(AUTHORIZER).set("super.users=User:admin");
    let broker = launcher.set("semel.bootstrap.user=admin:first:one").start();
    let [admin, ..] = Mechanism::ALL.map(|mechanism| logged_in(&broker, mechanism, "admin", "first:one").unwrap());
    assert!(Mechanism::ALL.iter().all(|it| logged_in(&broker, *it, "other", "first:one").is_none()));
    admin.add_user("ada", "sesame");

    let ada = logged_in(&broker, Scram(Sha256), "ada", "sesame").unwrap();
    assert_eq!(ada.users(&[]), Err(ErrorCode::CLUSTER_AUTHORIZATION_FAILED));
    assert_eq!(
        ada.alter_user(&[], &[upsertion("admin", Sha256, "mine")]),
        Err(ErrorCode::CLUSTER_AUTHORIZATION_FAILED)
    );
    assert_eq!(ada.alter_user(&[("ada", Sha256)], &[]), Err(ErrorCode::CLUSTER_AUTHORIZATION_FAILED));
    assert_eq!(admin.users(&[]), Ok(vec![("ada".into(), Ok(vec![1, 2]))]));

    admin.alter_user(&[], &[upsertion("admin", Sha512, "second")]).unwrap();
    assert!(Mechanism::ALL.iter().all(|it| logged_in(&broker, *it, "admin", "first:one").is_none()));
    assert!(logged_in(&broker, Plain, "admin", "second").unwrap().users(&[]).is_ok());
}

#[test]
fn an_unfit_change_is_refused_whole() {
    let broker = Semel::start();
    let good = upsertion("ada", Sha256, "sesame");
    let other = upsertion("ada", Sha512, "sesame");
    for (unfit, code) in [
        (Upsertion { iterations: 4095, ..other.clone() }, ErrorCode::UNACCEPTABLE_CREDENTIAL),
        (Upsertion { iterations: 16385, ..other.clone() }, ErrorCode::UNACCEPTABLE_CREDENTIAL),
        (Upsertion { iterations: -1, ..other.clone() }, ErrorCode::UNACCEPTABLE_CREDENTIAL),
        (Upsertion { salt: vec![0; 257].into(), ..other.clone() }, ErrorCode::UNACCEPTABLE_CREDENTIAL),
        (Upsertion { salted_password: "sesame".into(), ..other.clone() }, ErrorCode::UNACCEPTABLE_CREDENTIAL),
        (Upsertion { mechanism: 3, ..other }, ErrorCode::UNSUPPORTED_SASL_MECHANISM),
        (good.clone(), ErrorCode::DUPLICATE_RESOURCE),
    ] {
        assert_eq!(broker.alter_user(&[], &[good.clone(), unfit]), Err(code));
    }
    for name in [String::new(), "a".repeat(256)] {
        assert_eq!(
            broker.alter_user(&[], &[Upsertion { name, ..good.clone() }]),
            Err(ErrorCode::UNACCEPTABLE_CREDENTIAL)
        );
    }
    assert_eq!(broker.alter_user(&[("ada", Sha512)], &[good]), Err(ErrorCode::RESOURCE_NOT_FOUND));
    let expected = [("ada", ErrorCode::RESOURCE_NOT_FOUND), ("bob", ErrorCode::DUPLICATE_RESOURCE)];
    assert_eq!(broker.users(&["ada", "bob", "bob"]), Ok(expected.map(|(name, code)| (name.into(), Err(code))).into()));
}
