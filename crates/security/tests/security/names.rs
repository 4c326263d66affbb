use semel_security::tls::PrincipalRules;

use crate::workshop::Workshop;

/// Java 17's `X500Principal.getName` gives these.
#[test]
fn subjects_are_printed_as_java_prints_them() {
    let shop = Workshop::new();
    for (subject, printed) in [
        (
            "/C=DE/ST=Bayern/L=München/O=Shop, Inc./OU=a+OU=b/CN=ada",
            r"CN=ada,OU=a+OU=b,O=Shop\, Inc.,L=München,ST=Bayern,C=DE",
        ),
        (
            "/DC=org/UID=7/street=Elm/CN=a/emailAddress=a@b",
            "1.2.840.113549.1.9.1=#1603614062,CN=a,STREET=Elm,UID=7,DC=org",
        ),
        (r#"/CN=  a=b #;<"> \\ "#, r#"CN=\ \ a\=b \#\;\<\"\> \\\ "#),
    ] {
        shop.self_signed("named", subject, "-utf8 -multivalue-rdn");
        assert_eq!(shop.identity("named").subject, printed);
    }
}

#[test]
fn the_first_rule_that_matches_the_whole_subject_gives_the_name() {
    for (rules, name) in [
        ("DEFAULT", Some("CN=Ada,OU=a/b,O=Shop")),
        ("RULE:^CN=(.*?),OU=.*$/$1/", Some("Ada")),
        (r"RULE:CN=(\w+)/$1/, RULE:^CN=(\w+),OU=a\/b,O=(\w+)$/$1_$2/L ,DEFAULT", Some("ada_shop")),
        ("RULE:(?i)^cn=([^,]*).*$/$12@$4/U", Some("ADA2@$4")),
        (r"RULE:^CN=(?<user>\w+).*/${user}\/\$1/", Some("Ada/$1")),
        ("RULE:^CN=Bob.*/bob/", None),
    ] {
        assert_eq!(rules.parse::<PrincipalRules>().unwrap().apply("CN=Ada,OU=a/b,O=Shop").as_deref(), name, "{rules}");
    }
    for rules in ["default", "DEFAULTS", "RULE:a/b", "RULE:a/b/X", "RULE:(a/b/", "RULE:a)(b/c/", "RULE:(?=a)a/b/"] {
        assert!(rules.parse::<PrincipalRules>().is_err(), "{rules}");
    }
}
