//! `ssl.principal.mapping.rules`: from a certificate's subject to a user's name.

use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};

#[derive(Debug, Clone)]
pub struct PrincipalRules(Vec<Rule>);

#[derive(Debug, Clone)]
enum Rule {
    Default,
    Rewrite { whole: Regex, pattern: Regex, replacement: String, case: fn(&str) -> String },
}

impl PrincipalRules {
    /// By the first rule that matches all of the subject.
    pub fn apply(&self, subject: &str) -> Option<String> {
        self.0.iter().find_map(|rule| match rule {
            Rule::Default => Some(subject.to_owned()),
            Rule::Rewrite { whole, .. } if !whole.is_match(subject.as_bytes()) => None,
            Rule::Rewrite { pattern, replacement, case, .. } => {
                str::from_utf8(&pattern.replace_all(subject.as_bytes(), replacement.as_bytes())).ok().map(case)
            }
        })
    }
}

/// The error says what is wrong.
impl FromStr for PrincipalRules {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        let mut rules = Vec::new();
        loop {
            text = text.trim_start_matches(|character: char| character == ',' || character.is_whitespace());
            if text.is_empty() {
                return Ok(Self(rules));
            }
            let malformed = || format!("rule {} is neither DEFAULT nor RULE:pattern/replacement/", rules.len() + 1);
            let (rule, rest) = match text.strip_prefix("DEFAULT") {
                Some(rest) => (Rule::Default, rest),
                None => {
                    let (pattern, rest) = text.strip_prefix("RULE:").and_then(until_slash).ok_or_else(malformed)?;
                    let (replacement, rest) = until_slash(rest).ok_or_else(malformed)?;
                    rewrite(pattern, replacement, rest)?
                }
            };
            if rest.trim_start().starts_with(|next| next != ',') {
                return Err(malformed());
            }
            rules.push(rule);
            text = rest;
        }
    }
}

fn until_slash(text: &str) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    text.split_once(|character| {
        let ends = character == '/' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        ends
    })
}

fn rewrite<'a>(source: &str, replacement: &str, rest: &'a str) -> Result<(Rule, &'a str), String> {
    // Java's classes, such as `\w`, are ASCII too.
    let compile = |source: &str| {
        RegexBuilder::new(source).unicode(false).build().map_err(|error| {
            format!("the pattern {source} is not usable: {}", error.to_string().lines().last().unwrap_or_default())
        })
    };
    let (pattern, whole) = (compile(source)?, compile(&format!("^(?:{source})$"))?);
    let (case, rest): (fn(&str) -> String, _) = match rest.split_at_checked(1) {
        Some(("L", rest)) => (str::to_lowercase, rest),
        Some(("U", rest)) => (str::to_uppercase, rest),
        _ => (str::to_owned, rest),
    };
    let replacement = translate(replacement, pattern.captures_len());
    Ok((Rule::Rewrite { whole, pattern, replacement, case }, rest))
}

/// From Java's syntax, where `$1a` is group 1 and a letter. As in Kafka, a group that does not exist is text.
fn translate(replacement: &str, groups: usize) -> String {
    let (mut translated, mut characters) = (String::new(), replacement.chars().peekable());
    while let Some(character) = characters.next() {
        let mut group = None;
        while character == '$'
            && let Some(digit) = characters.peek().and_then(|next| next.to_digit(10))
            && let Some(longer) = Some(group.unwrap_or(0) * 10 + digit as usize).filter(|longer| *longer < groups)
        {
            group = Some(longer);
            characters.next();
        }
        let literal = if character == '\\' { characters.next() } else { Some(character) };
        match (group, literal) {
            (Some(group), _) => translated += &format!("${{{group}}}"),
            (None, Some('$')) if character == '\\' || characters.peek() != Some(&'{') => translated += "$$",
            (None, literal) => translated.extend(literal),
        }
    }
    translated
}
