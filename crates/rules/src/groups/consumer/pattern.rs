//! Topic patterns in RE2's syntax, compiled within fixed limits.

use regex::bytes::{Regex, RegexBuilder};

const MAX_PATTERN_BYTES: usize = 16 * 1024;
const MAX_COMPILED_BYTES: usize = 1024 * 1024;

/// Matches whole names only.
pub struct TopicPattern(Regex);

impl TopicPattern {
    /// The error is a sentence for the client.
    pub fn compile(pattern: &str) -> Result<Self, String> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(format!("The topic pattern is longer than {MAX_PATTERN_BYTES} bytes."));
        }
        // Topic names are ASCII, and so are RE2's `\w` and `\d`.
        let build = |source: &str| {
            let mut builder = RegexBuilder::new(source);
            builder.unicode(false).size_limit(MAX_COMPILED_BYTES).dfa_size_limit(MAX_COMPILED_BYTES);
            builder.build().map_err(|error| {
                // The lines before the last quote the pattern, and could outgrow a reply's string.
                let error = error.to_string();
                format!("The topic pattern is not usable: {}", error.lines().last().unwrap_or(""))
            })
        };
        let source = expand_quotes(pattern);
        // Alone first, or `a)(b` would be balanced by the anchoring group.
        build(&source)?;
        build(&format!("^(?:{source})$")).map(Self)
    }

    pub fn matches(&self, topic_name: &str) -> bool {
        self.0.is_match(topic_name.as_bytes())
    }
}

/// Rewrites `\Q...\E`, which Java's `Pattern.quote` produces and the `regex` crate lacks.
fn expand_quotes(pattern: &str) -> String {
    let mut expanded = String::with_capacity(pattern.len());
    let mut rest = pattern;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        expanded.push_str(plain);
        if let Some(quoted) = escaped.strip_prefix('Q') {
            let (literal, after) = quoted.split_once("\\E").unwrap_or((quoted, ""));
            expanded.push_str(&regex::escape(literal));
            rest = after;
        } else {
            let mut chars = escaped.chars();
            expanded.push('\\');
            expanded.extend(chars.next());
            rest = chars.as_str();
        }
    }
    expanded + rest
}
