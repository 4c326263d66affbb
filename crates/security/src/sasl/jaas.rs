//! Java's JAAS syntax, in which Kafka's users write down names and passwords.

use std::{collections::BTreeMap, iter::Peekable, vec::IntoIter};

/// `org.apache.kafka.common.security.plain.PlainLoginModule required name="value" ...;`
#[derive(Clone)]
pub struct Module {
    pub class: String,
    pub options: BTreeMap<String, String>,
}

/// It gives a line and never a word, which might be a password.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("line {line} lacks {expected}")]
pub struct SyntaxError {
    pub line: usize,
    pub expected: &'static str,
}

#[derive(PartialEq)]
enum Token {
    Text(String),
    Sign(char),
}

struct Parser {
    tokens: Peekable<IntoIter<(usize, Token)>>,
    line: usize,
}

/// The value of `sasl.jaas.config`.
pub fn parse_modules(text: &str) -> Result<Vec<Module>, SyntaxError> {
    let (mut parser, mut modules) = (Parser::new(text)?, Vec::new());
    while modules.is_empty() || parser.tokens.peek().is_some() {
        modules.push(parser.module()?);
    }
    Ok(modules)
}

/// A file of sections such as `KafkaServer { ... };`, by name.
pub fn parse_file(text: &str) -> Result<BTreeMap<String, Vec<Module>>, SyntaxError> {
    let (mut parser, mut sections) = (Parser::new(text)?, BTreeMap::<_, Vec<_>>::new());
    while parser.tokens.peek().is_some() {
        let modules = sections.entry(parser.text("a section's name")?).or_default();
        parser.sign('{', "a { after the section's name")?;
        while !parser.skips('}') {
            modules.push(parser.module()?);
        }
        parser.sign(';', "a semicolon after }")?;
    }
    Ok(sections)
}

impl Parser {
    fn new(text: &str) -> Result<Self, SyntaxError> {
        let (mut tokens, mut line, mut rest) = (Vec::new(), 1, text.trim_start_matches('\u{feff}'));
        let is_word = |character: char| character.is_alphanumeric() || "._-$*@".contains(character);
        while let Some(first) = rest.chars().next() {
            let lacks = |expected| SyntaxError { line, expected };
            let (token, length) = match first {
                '/' if rest.starts_with("/*") => (None, rest.find("*/").ok_or(lacks("the end of its comment"))? + 2),
                '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
                '"' | '\'' => quoted(rest, first).ok_or(lacks("a closing quote"))?,
                _ if first.is_whitespace() => (None, first.len_utf8()),
                _ if is_word(first) => {
                    let length = rest.find(|next| !is_word(next)).unwrap_or(rest.len());
                    (Some(Token::Text(rest[..length].into())), length)
                }
                _ => (Some(Token::Sign(first)), first.len_utf8()),
            };
            tokens.extend(token.map(|token| (line, token)));
            line += rest[..length].matches('\n').count();
            rest = &rest[length..];
        }
        Ok(Self { tokens: tokens.into_iter().peekable(), line: 1 })
    }

    fn module(&mut self) -> Result<Module, SyntaxError> {
        const FLAG: &str = "the word required after the login module";
        let (class, flag) = (self.text("a login module")?, self.text(FLAG)?);
        if !["required", "requisite", "sufficient", "optional"].contains(&&*flag.to_lowercase()) {
            return Err(self.lacks(FLAG));
        }
        let mut options = BTreeMap::new();
        while !self.skips(';') {
            let name = self.text("a semicolon after the last option, or quotes around a value")?;
            self.sign('=', "an = after an option's name")?;
            options.insert(name, self.text("an option's value in quotes")?);
        }
        Ok(Module { class, options })
    }

    fn text(&mut self, expected: &'static str) -> Result<String, SyntaxError> {
        let Some((line, Token::Text(text))) = self.tokens.next() else { return Err(self.lacks(expected)) };
        self.line = line;
        Ok(text)
    }

    fn sign(&mut self, sign: char, expected: &'static str) -> Result<(), SyntaxError> {
        if self.skips(sign) { Ok(()) } else { Err(self.lacks(expected)) }
    }

    fn skips(&mut self, sign: char) -> bool {
        self.tokens.next_if(|(_, token)| *token == Token::Sign(sign)).map(|(line, _)| self.line = line).is_some()
    }

    fn lacks(&self, expected: &'static str) -> SyntaxError {
        SyntaxError { line: self.line, expected }
    }
}

/// Also gives the length, with the quotes.
fn quoted(text: &str, quote: char) -> Option<(Option<Token>, usize)> {
    let (mut value, mut characters) = (String::new(), text.char_indices().skip(1));
    loop {
        match characters.next()? {
            (position, closing) if closing == quote => return Some((Some(Token::Text(value)), position + 1)),
            (_, '\n') => return None,
            (_, '\\') => value.push(match characters.next()?.1 {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                other => other,
            }),
            (_, character) => value.push(character),
        }
    }
}
