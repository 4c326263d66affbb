use semel_security::sasl::jaas::{parse_file, parse_modules};

#[test]
fn a_file_is_read_with_its_comments_and_escapes() {
    let text = "\u{feff}// Users\r\nKafkaServer {\r\n a.Module REQUIRED /* two\r\n */ user_a.b=\"x;\\\"//y\"\r\n\
                user_c = word;\r\n};\r\n\r\nClient { b.Module optional; };";
    let sections = parse_file(text).unwrap();
    let [module] = &sections["KafkaServer"][..] else { panic!("not one module") };
    assert_eq!(
        (&*module.class, &*module.options["user_a.b"], &*module.options["user_c"]),
        ("a.Module", "x;\"//y", "word")
    );
    assert!(sections["Client"][0].options.is_empty());
}

#[test]
fn an_error_gives_the_line_and_no_password() {
    for (text, error) in [
        ("", "line 1 lacks a login module"),
        ("M user=\"sesame\";", "line 1 lacks the word required"),
        ("M required\n user=\"sesame\"", "line 2 lacks a semicolon"),
        ("M required\n\n user=\"sesame;", "line 3 lacks a closing quote"),
        ("M required user=open sesame;", "line 1 lacks an ="),
    ] {
        let message = parse_modules(text).err().unwrap().to_string();
        assert!(message.starts_with(error) && !message.contains("sesame"), "{message}");
    }
}
