use wire::ErrorCode;

pub const FORBIDDEN: &str = "no ACL allows this user that. Ask for one, or change --user";

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// With each address and what became of it.
    #[error("cannot reach a broker at {}. Is one running? Name another with --bootstrap HOST:PORT", .0.join(" or "))]
    Unreachable(Vec<String>),
    #[error("the broker at {address} did not answer: {cause}")]
    Unanswered { address: String, cause: String },
    /// TLS or SASL failed in a way that waiting will not mend.
    #[error("cannot connect to the broker at {address}: {cause}")]
    Rejected { address: String, cause: String },
    #[error("the broker at {address} does not serve {api}. Upgrade it")]
    Unsupported { address: String, api: &'static str },
    #[error("{message} ({code})")]
    Refused { code: ErrorCode, message: String },
    #[error("there is no {kind} {name:?}. {cure}")]
    Missing { kind: &'static str, name: String, cure: &'static str },
    /// What was asked for cannot be done as things stand.
    #[error("{0}")]
    Impossible(String),
}

impl Error {
    pub fn is(&self, wanted: ErrorCode) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == wanted)
    }

    /// The user lacks a permission.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Refused { code, .. } if code.name().is_some_and(|name| name.ends_with("AUTHORIZATION_FAILED")))
    }

    /// A leader or a coordinator is moving, or a node is away.
    pub fn may_pass(&self) -> bool {
        use ErrorCode as Code;
        let passing = [
            Code::UNKNOWN_TOPIC_OR_PARTITION,
            Code::LEADER_NOT_AVAILABLE,
            Code::NOT_LEADER_OR_FOLLOWER,
            Code::REQUEST_TIMED_OUT,
            Code::BROKER_NOT_AVAILABLE,
            Code::REPLICA_NOT_AVAILABLE,
            Code::COORDINATOR_LOAD_IN_PROGRESS,
            Code::COORDINATOR_NOT_AVAILABLE,
            Code::NOT_COORDINATOR,
            Code::NOT_CONTROLLER,
            Code::CONCURRENT_TRANSACTIONS,
            Code::FENCED_LEADER_EPOCH,
            Code::OFFSET_NOT_AVAILABLE,
        ];
        matches!(self, Self::Unanswered { .. }) || passing.into_iter().any(|code| self.is(code))
    }

    /// For a request about the whole cluster.
    pub(crate) fn unless_none(code: ErrorCode, message: &Option<String>) -> Result<(), Self> {
        if code == ErrorCode::NONE { Ok(()) } else { Err(Self::Refused { code, message: explain(code, message) }) }
    }
}

/// What a request is about, for its errors to name.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Topic(&'a str),
    Partition(&'a str),
    Group(&'a str),
    Transaction(&'a str),
    Node(&'a str),
    User(&'a str),
}

impl<'a> Subject<'a> {
    pub fn name(self) -> &'a str {
        self.words().1
    }

    /// Its kind, its name, and how to find out which there are.
    fn words(self) -> (&'static str, &'a str, &'static str) {
        match self {
            Self::Topic(name) => ("topic", name, "See `semel topic list`, or make it with `semel topic create`"),
            Self::Partition(name) => ("partition", name, "See `semel topic describe`"),
            Self::Group(name) => ("group", name, "See `semel group list`"),
            Self::Transaction(name) => ("transactional id", name, "See `semel txn list`"),
            Self::Node(name) => ("node", name, "See `semel cluster status`"),
            Self::User(name) => ("user", name, "See `semel user list`"),
        }
    }

    pub fn missing(self) -> Error {
        let (kind, name, cure) = self.words();
        Error::Missing { kind, name: name.into(), cure }
    }

    pub fn check(self, code: ErrorCode, message: &Option<String>) -> Result<(), Error> {
        if code == ErrorCode::NONE { Ok(()) } else { Err(self.failure(code, message)) }
    }

    pub fn failure(self, code: ErrorCode, message: &Option<String>) -> Error {
        match (self, code) {
            (Self::Topic(_), ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
            | (Self::Group(_), ErrorCode::GROUP_ID_NOT_FOUND)
            | (Self::Transaction(_), ErrorCode::TRANSACTIONAL_ID_NOT_FOUND) => self.missing(),
            _ => self.refusal_saying(code, message),
        }
    }

    pub fn refusal(self, code: ErrorCode) -> Error {
        self.refusal_saying(code, &None)
    }

    fn refusal_saying(self, code: ErrorCode, message: &Option<String>) -> Error {
        let (kind, name, _) = self.words();
        Error::Refused { code, message: format!("{kind} {name:?}: {}", explain(code, message)) }
    }
}

/// The broker's own words, unless ours also name the cure.
fn explain(code: ErrorCode, message: &Option<String>) -> String {
    use ErrorCode as Code;
    let words = match code {
        Code::TOPIC_AUTHORIZATION_FAILED
        | Code::GROUP_AUTHORIZATION_FAILED
        | Code::CLUSTER_AUTHORIZATION_FAILED
        | Code::TRANSACTIONAL_ID_AUTHORIZATION_FAILED => FORBIDDEN,
        Code::TOPIC_ALREADY_EXISTS => "it already exists. Change it with `semel topic alter`",
        Code::NON_EMPTY_GROUP | Code::UNKNOWN_MEMBER_ID => "it has members. Stop its consumers first",
        Code::LEADER_NOT_AVAILABLE | Code::NOT_LEADER_OR_FOLLOWER => "it has no leader. See `semel cluster status`",
        Code::COORDINATOR_NOT_AVAILABLE | Code::NOT_COORDINATOR | Code::COORDINATOR_LOAD_IN_PROGRESS => {
            "its coordinator is not ready. Try again, or see `semel cluster status`"
        }
        Code::BROKER_NOT_AVAILABLE => "it is down. See `semel cluster status`",
        _ => match message.as_deref().filter(|message| !message.is_empty()) {
            Some(message) => message,
            None if code == Code::INVALID_TOPIC_EXCEPTION => "a name is up to 249 letters, digits, `.`, `_` and `-`",
            None => "the broker refused",
        },
    };
    words.into()
}
