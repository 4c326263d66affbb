use wire::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// With each address and what became of it.
    #[error("cannot reach a broker at {}. Is one running? Name another with --bootstrap HOST:PORT", .0.join(" or "))]
    Unreachable(Vec<String>),
    #[error("the broker at {address} did not answer {api}: {cause}")]
    Unanswered { address: String, api: &'static str, cause: std::io::Error },
    #[error("the broker at {address} does not serve {api}. Upgrade it")]
    Unsupported { address: String, api: &'static str },
    #[error("{message} ({code})")]
    Refused { code: ErrorCode, message: String },
}

impl Error {
    pub(crate) fn unless_none(code: ErrorCode, message: &Option<String>) -> Result<(), Self> {
        if code == ErrorCode::NONE {
            return Ok(());
        }
        let message = message.as_deref().filter(|message| !message.is_empty()).unwrap_or("the broker refused");
        Err(Self::Refused { code, message: message.into() })
    }
}
